#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "checks/attribution.h"
#include "checks/snapshot.h"
#include "model/source.h"
#include "symbols/binary.h"

namespace samegrind {

/// The symbols of every object in a matrix: one index a binary, which serves all its runs, and for
/// each worker one session a binary. Any thread may call it.
class Symbolizer {
 public:
  Symbolizer();
  Symbolizer(const Symbolizer&) = delete;
  Symbolizer& operator=(const Symbolizer&) = delete;
  ~Symbolizer();

  /// Null if the object is no readable ELF file. This reads no debug information.
  const ElfFile* file(std::string_view object);
  /// Whether it is an executable, rather than a library or no ELF file.
  bool is_program(std::string_view object);
  /// Null if it cannot be read; `problems` then says why.
  const Binary* binary(std::string_view object);

  /// Paths in the answer are relative to the current folder if they lie inside it.
  std::optional<Origin> locate(std::string_view object, uint64_t address);

  /// The same with every inlined call, the innermost first; empty if there is no line.
  std::vector<StackFrame> stack_at(std::string_view object, uint64_t address);

  /// What DWARF says of each of the tally's functions. Each is described once in the matrix.
  Sources sources_of(const Tally& own);

  /// The `attribution` check. `written` is the profile's modification time, if that is known.
  Findings check_attribution(const Profile& profile, std::optional<int64_t> written,
                             const ObjectFilter& is_own, bool markers_required);

  /// Why answers for this object are missing or poor.
  Strings problems(std::string_view object);

 private:
  struct Reader;
  struct Object;
  struct State;

  Object& object_of(std::string_view path);
  Reader* reader_of(std::string_view path);
  ObjectOpinion opinion_on(const std::string& object, std::span<const uint64_t> addresses);

  std::unique_ptr<State> state_;
};

}  // namespace samegrind
