#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "profile/records.h"

namespace samegrind {

/// Resolves what follows `fn=`, `fl=` and their like: `name`, `(7) name` or `(7)`.
class NameTable {
 public:
  /// Each kind of name numbers its compression ids apart.
  enum class Space : uint8_t { object, file, function, inlined };

  struct Name {
    NameId id = 0;
    std::optional<uint64_t> compression_id;
  };

  Name resolve(Space space, std::string_view text);
  NameId intern(std::string_view name);

  /// Ids last across parts, but a later part may give one a new meaning: appended files do.
  void start_part() { ++part_; }

  /// Under `--mangle-names=no`, Callgrind's tables of written file and function names overlap, and
  /// it leaves some ids undefined. This lets those pass, in a profile that bears that option's
  /// mark.
  void expect_callgrind() { from_callgrind_ = true; }

  /// What is wrong with the last name, if it is an id that had to be given a name; then nothing
  /// again.
  std::string take_oddity() { return std::exchange(oddity_, ""); }
  [[nodiscard]] bool has_oddity() const { return !oddity_.empty(); }

  /// The names by id. This ends the table's use.
  Strings release() { return std::move(names_); }

 private:
  struct Definition {
    /// 0 if there is none, since a name with an id is never empty.
    NameId name = 0;
    uint32_t part = 0;
    /// The file has only used the id.
    bool made_up = false;
  };

  /// Producers count their ids up from 1, but nothing says that they must.
  struct Definitions {
    std::vector<Definition> low;
    std::unordered_map<uint64_t, Definition> high;
    size_t count = 0;

    Definition& operator[](uint64_t id);
  };

  struct Slot {
    uint32_t hash = 0;
    NameId id = 0;
  };

  /// The name's slot, or the empty one where it belongs.
  Slot& find(uint32_t hash, std::string_view name);
  NameId defined(Space space, uint64_t id);
  std::string expand(std::string_view text);

  Strings names_ = {""};
  /// Open addressing, since a node for each name would cost a sixth of the reader's time.
  std::vector<Slot> slots_ = std::vector<Slot>(256);
  std::array<Definitions, 4> definitions_;
  uint32_t part_ = 0;
  size_t nested_bytes_ = 0;
  std::string oddity_;
  bool from_callgrind_ = false;
  /// With mangled names, an odd id is a recursion, and has a quote in its name.
  bool has_plain_odd_id_ = false;
};

}  // namespace samegrind
