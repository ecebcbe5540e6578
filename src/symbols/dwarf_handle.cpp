#include "symbols/dwarf_handle.h"

#include <dwarf.h>
#include <fmt/format.h>

#include <cstring>

#include "base/files.h"

namespace samegrind {
namespace {

bool holds(const DebugImage* image, const char* text) {
  return image != nullptr && std::less_equal<>()(image->bytes().data(), text) &&
         std::less<>()(text, image->bytes().data() + image->bytes().size());
}

/// A damaged file could link entries in a circle.
constexpr int longest_chain = 16;

std::optional<Dwarf_Die> follow(Dwarf_Attribute link) {
  Dwarf_Die origin;
  const Dwarf_Die* found = nullptr;
  // libdw 0.188 follows GNU's links into a dwz file, but not those of DWARF 5.
  if (link.form == DW_FORM_ref_sup4 || link.form == DW_FORM_ref_sup8) {
    Dwarf_Off offset = 0;
    std::memcpy(&offset, link.valp, link.form == DW_FORM_ref_sup4 ? 4 : 8);
    found = dwarf_offdie(dwarf_getalt(dwarf_cu_getdwarf(link.cu)), offset, &origin);
  } else {
    found = dwarf_formref_die(&link, &origin);
  }
  return found != nullptr ? std::optional(origin) : std::nullopt;
}

/// The abstract origin of an entry, or else its specification.
std::optional<Dwarf_Die> origin_of(Dwarf_Die& die) {
  Dwarf_Attribute link;
  const bool linked = dwarf_attr(&die, DW_AT_abstract_origin, &link) != nullptr ||
                      dwarf_attr(&die, DW_AT_specification, &link) != nullptr;
  return linked ? follow(link) : std::nullopt;
}

/// The entry that declares a function: the end of its chain of origins.
Dwarf_Die declaring_entry(Dwarf_Die die) {
  for (int i = 0; i < longest_chain; ++i) {
    const std::optional<Dwarf_Die> next = origin_of(die);
    if (!next) break;
    die = *next;
  }
  return die;
}

/// DWARF has no link to a parent, but offsets tell in which child to go on, so this descends along
/// one path instead of walking the tree.
std::optional<Dwarf_Die> parent_of(Dwarf_Die die) {
  const Dwarf_Off wanted = dwarf_dieoffset(&die);
  Dwarf_Die parent;
  Dwarf_Die child;
  if (dwarf_diecu(&die, &parent, nullptr, nullptr) == nullptr) return std::nullopt;
  while (dwarf_child(&parent, &child) == 0) {
    for (Dwarf_Die next; dwarf_siblingof(&child, &next) == 0 && dwarf_dieoffset(&next) <= wanted;) {
      child = next;
    }
    if (dwarf_dieoffset(&child) == wanted) return parent;
    parent = child;
  }
  return std::nullopt;
}

uint64_t number_of(Dwarf_Die& die, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Word value = 0;
  return dwarf_formudata(dwarf_attr(&die, attribute, &found), &value) == 0 ? value : 0;
}

}  // namespace

Dwarf_Attribute* inherited(const Dwarf_Die& die, unsigned attribute, Dwarf_Attribute* found) {
  std::optional<Dwarf_Die> at = die;
  for (int i = 0; at && i < longest_chain; ++i, at = origin_of(*at)) {
    if (dwarf_attr(&*at, attribute, found) != nullptr) return found;
  }
  return nullptr;
}

DwarfHandle::DwarfHandle(const DebugInfo& info, bool split_units)
    : info_(info),
      dwz_elf_(open_elf(info.dwz_image() != nullptr ? info.dwz_image()->bytes() : "")),
      dwz_(nullptr, dwarf_end),
      file_(split_units && info.image()->suits_libdw() ? info.image()->file().open_again() : Fd()),
      elf_(file_ ? open_elf(file_.get()) : open_elf(info.image()->bytes())),
      dwarf_(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr), dwarf_end) {
  if (!dwarf_) throw failure();
  if (info.dwz_image() == nullptr) return;
  // A handle on memory has no folder in which to find this file by itself.
  dwz_.reset(dwarf_begin_elf(dwz_elf_.get(), DWARF_C_READ, nullptr));
  if (dwz_) dwarf_setalt(dwarf_.get(), dwz_.get());
}

Dwarf_Die DwarfHandle::contents_of(const CompileUnit& unit) {
  Dwarf_Die die = unit_entry(unit);
  uint8_t type = 0;
  Dwarf_Die split;
  if (dwarf_cu_info(die.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr) != 0) {
    throw failure();
  }
  if (type != DW_UT_skeleton) return die;
  if (split.addr != nullptr) return split;
  const std::string package = shown_path(real_path(info_.binary().path())) + ".dwp";
  const std::string_view name = text(die, DW_AT_dwo_name);
  info_.add_problem(path_exists(package)
                        ? package +
                              " cannot be read, so inlined calls are missing; keep the .dwo files"
                        : fmt::format("{} is missing, zstd-compressed or of another build, so its "
                                      "inlined calls are missing",
                                      name.empty() ? text(die, DW_AT_GNU_dwo_name) : name));
  return die;
}

Dwarf_Die DwarfHandle::entry(const CompileUnit& unit, uint64_t offset) {
  Dwarf_Die die;
  if (dwarf_offdie(dwarf_cu_getdwarf(contents_of(unit).cu), offset, &die) == nullptr) {
    throw failure();
  }
  return die;
}

LineTable DwarfHandle::lines_of(const CompileUnit& unit) {
  std::optional<LineHeader> header = line_header(unit_entry(unit));
  if (!header) return {};
  return decode(*info_.image(), [&] { return LineTable(std::move(*header), info_.code()); });
}

void DwarfHandle::add_ranges(Dwarf_Die& die, uint32_t index, std::vector<Span>& spans) const {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  ptrdiff_t at = 0;
  while ((at = dwarf_ranges(&die, at, &base, &start, &end)) > 0) {
    if (info_.code().find(start) != nullptr) spans.push_back({{start, end}, index});
  }
  if (at < 0) throw failure();
}

std::string_view DwarfHandle::text(Dwarf_Die& die, unsigned attribute) const {
  Dwarf_Attribute found;
  if (inherited(die, attribute, &found) == nullptr) return {};
  const char* value = dwarf_formstring(&found);
  if (value == nullptr) {
    info_.add_problem("some names in its debug information cannot be read");
    return {};
  }
  // What lies in a file that libdw opened by itself would go with this handle.
  const bool shared = holds(info_.image(), value) || holds(info_.dwz_image(), value);
  return shared ? value : info_.strings().intern(value);
}

std::string_view DwarfHandle::linkage_name(Dwarf_Die& die) const {
  const std::string_view name = text(die, DW_AT_linkage_name);
  Dwarf_Half version = 0;
  dwarf_cu_info(die.cu, &version, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  return name.empty() && version < 4 ? text(die, DW_AT_MIPS_linkage_name) : name;
}

std::string_view DwarfHandle::function_name(Dwarf_Die& die) const {
  const std::string_view name = linkage_name(die);
  return name.empty() ? text(die, DW_AT_name) : name;
}

std::string_view DwarfHandle::inlined_function(Dwarf_Attribute link) {
  std::optional<Dwarf_Die> origin = follow(link);
  if (!origin) return {};
  auto& slot = origins_[dwarf_dieoffset(&*origin) % origins_.size()];
  if (slot.first != origin->addr) slot = {origin->addr, function_name(*origin)};
  return slot.second;
}

Declaration DwarfHandle::declaration_of(Dwarf_Die die) {
  Declaration declaration{text(die, DW_AT_name)};
  if (locate(die, declaration)) return declaration;
  if (std::optional<Dwarf_Die> owner = parent_of(declaring_entry(die))) locate(*owner, declaration);
  return declaration;
}

Error DwarfHandle::failure() const { return info_.image()->file().damaged(dwarf_errmsg(-1)); }

Dwarf_Die DwarfHandle::unit_entry(const CompileUnit& unit) {
  Dwarf_Die die;
  if (dwarf_offdie(dwarf_.get(), unit.die, &die) == nullptr) throw failure();
  return die;
}

std::optional<LineHeader> DwarfHandle::line_header(Dwarf_Die unit) const {
  const Dwarf* owner = dwarf_cu_getdwarf(unit.cu);
  const DebugImage* found = nullptr;
  if (owner == dwarf_.get()) found = info_.image();
  if (owner == dwz_.get()) found = info_.dwz_image();
  if (found == nullptr || dwarf_hasattr(&unit, DW_AT_stmt_list) == 0) return std::nullopt;
  const LineSource source{found->section("line"), found->section("str"), found->section("line_str"),
                          number_of(unit, DW_AT_stmt_list), text(unit, DW_AT_comp_dir)};
  return decode(*found, [&] { return read_line_header(source, info_.strings()); });
}

// Not dwarf_decl_file: it has no answer for file 0 of DWARF 5, and aborts on a split unit.
const FileTable& DwarfHandle::files_of(Dwarf_CU* unit) {
  uint8_t type = 0;
  uint64_t id = 0;
  Dwarf_Die die;
  if (dwarf_cu_info(unit, nullptr, &type, &die, nullptr, &id, nullptr, nullptr) != 0)
    throw failure();
  const UnitKey key(dwarf_dieoffset(&die), id, type, dwarf_cu_getdwarf(unit) == dwz_.get());
  if (const auto it = files_.find(key); it != files_.end()) return it->second;
  Dwarf_Die skeleton;
  if (dwarf_cu_info(unit, nullptr, &type, &die, &skeleton, nullptr, nullptr, nullptr) != 0) {
    throw failure();
  }
  const bool split = type == DW_UT_split_compile && skeleton.addr != nullptr;
  std::optional<LineHeader> header = line_header(split ? skeleton : die);
  return files_[key] = header ? std::move(header->files) : FileTable();
}

bool DwarfHandle::locate(Dwarf_Die& die, Declaration& declaration) {
  Dwarf_Attribute file;
  Dwarf_Word index = 0;
  if (dwarf_formudata(inherited(die, DW_AT_decl_file, &file), &index) != 0) return false;
  // The index counts in the unit that holds the attribute, which LTO and dwz make another one.
  declaration.file = files_of(file.cu).at(index);
  Dwarf_Attribute found;
  Dwarf_Word line = 0;
  dwarf_formudata(inherited(die, DW_AT_decl_line, &found), &line);
  declaration.line = static_cast<uint32_t>(line);
  return line != 0;
}

}  // namespace samegrind
