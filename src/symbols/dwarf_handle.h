#pragma once

#include <elfutils/libdw.h>

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "symbols/debug_info.h"
#include "symbols/entry_walker.h"
#include "symbols/index.h"

namespace samegrind {

/// One worker's libdw handle on the shared image. Only one thread may use it at a time, but the
/// strings that it returns live as long as the `DebugInfo`.
class DwarfHandle {
 public:
  /// `split_units` opens the file rather than its image, so that libdw looks beside it for `.dwo`s.
  DwarfHandle(const DebugInfo& info, bool split_units);

  [[nodiscard]] Dwarf* get() const { return dwarf_.get(); }
  [[nodiscard]] const DebugInfo& info() const { return info_; }

  /// The entry that holds the unit's functions: for a split unit, the one in its `.dwo`.
  Dwarf_Die contents_of(const CompileUnit& unit);
  /// An entry within the unit.
  Dwarf_Die entry(const CompileUnit& unit, uint64_t offset);
  LineTable lines_of(const CompileUnit& unit);

  /// As `EntryWalker::walk`, but damage becomes an input error.
  template <typename State, typename Visit>
  void walk(Dwarf_Die root, State state, Visit visit) {
    decode(*info_.image(), [&] { walker_.walk(root, state, visit); });
  }
  [[nodiscard]] const EntryWalker& walker() const { return walker_; }

  /// Adds a span for each of the entry's address ranges that the linker kept.
  void add_ranges(Dwarf_Die& die, uint32_t index, std::vector<Span>& spans) const;

  /// A text attribute of the entry, or of its abstract origin or specification.
  std::string_view text(Dwarf_Die& die, unsigned attribute) const;
  std::string_view linkage_name(Dwarf_Die& die) const;
  /// The linkage name if there is one, otherwise the name.
  std::string_view function_name(Dwarf_Die& die) const;
  /// The same for what an inlined call links to. It is remembered, since most are inlined many
  /// times.
  std::string_view inlined_function(Dwarf_Attribute link);
  /// An implicit member has no line of its own, and gets that of its class.
  Declaration declaration_of(Dwarf_Die die);

  /// The error to throw when a libdw call has failed.
  [[nodiscard]] Error failure() const;

 private:
  using Handle = std::unique_ptr<Dwarf, int (*)(Dwarf*)>;
  /// Offsets repeat in other files and sections, so also a unit's id, its type, and whether it is
  /// in the dwz file.
  using UnitKey = std::tuple<Dwarf_Off, uint64_t, uint8_t, bool>;

  /// Turns the damage that one of our own decoders finds into an input error.
  template <typename Decoder>
  static auto decode(const DebugImage& image, Decoder decoder) -> decltype(decoder()) {
    try {
      return decoder();
    } catch (const DwarfError& error) {
      throw image.file().damaged(error.what());
    }
  }

  Dwarf_Die unit_entry(const CompileUnit& unit);
  std::optional<LineHeader> line_header(Dwarf_Die unit) const;
  const FileTable& files_of(Dwarf_CU* unit);
  bool locate(Dwarf_Die& die, Declaration& declaration);

  const DebugInfo& info_;
  ElfHandle dwz_elf_;
  Handle dwz_;
  /// By which libdw finds the files of split units.
  Fd file_;
  ElfHandle elf_;
  Handle dwarf_;
  EntryWalker walker_;
  std::map<UnitKey, FileTable> files_;
  /// By the offset of the function's entry. A newer one takes the place of an older.
  std::array<std::pair<const void*, std::string_view>, 1024> origins_{};
};

/// `dwarf_attr_integrate`, which also works in the files of `dwz -5`.
Dwarf_Attribute* inherited(const Dwarf_Die& die, unsigned attribute, Dwarf_Attribute* found);

}  // namespace samegrind
