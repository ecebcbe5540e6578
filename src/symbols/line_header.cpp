#include "symbols/line_header.h"

#include <dwarf.h>

#include <string>

#include "symbols/byte_reader.h"

namespace samegrind {
namespace {

struct PathEntry {
  std::string_view name;
  uint64_t folder = 0;
};

std::string_view string_at(std::string_view section, uint64_t offset) {
  ByteReader reader(section);
  reader.take(offset);
  return reader.c_string();
}

/// One field of a version 5 entry: text or a number, as its form has it.
PathEntry read_field(ByteReader& in, uint64_t form, const LineSource& source, size_t offset_size) {
  switch (form) {
    case DW_FORM_string:
      return {in.c_string()};
    case DW_FORM_line_strp:
      return {string_at(source.line_str_section, in.fixed(offset_size))};
    case DW_FORM_strp:
      return {string_at(source.str_section, in.fixed(offset_size))};
    case DW_FORM_udata:
      return {{}, in.unsigned_leb()};
    case DW_FORM_data1:
      return {{}, in.fixed(1)};
    case DW_FORM_data2:
      return {{}, in.fixed(2)};
    case DW_FORM_data4:
      return {{}, in.fixed(4)};
    case DW_FORM_data8:
      return {{}, in.fixed(8)};
    case DW_FORM_data16:
      return {in.take(16)};
    case DW_FORM_block:
      return {in.take(in.unsigned_leb())};
    default:
      throw DwarfError("a line table uses an unknown form");
  }
}

std::vector<PathEntry> read_entries_v5(ByteReader& in, const LineSource& source,
                                       size_t offset_size) {
  std::vector<std::pair<uint64_t, uint64_t>> format(in.byte());
  for (auto& [content, form] : format) {
    content = in.unsigned_leb();
    form = in.unsigned_leb();
  }
  const uint64_t count = in.unsigned_leb();
  if (count > in.size()) throw DwarfError("a line table claims more files than it holds");
  std::vector<PathEntry> entries(count);
  for (PathEntry& entry : entries) {
    for (const auto& [content, form] : format) {
      const PathEntry field = read_field(in, form, source, offset_size);
      if (content == DW_LNCT_path) entry.name = field.name;
      if (content == DW_LNCT_directory_index) entry.folder = field.folder;
    }
  }
  return entries;
}

/// Before version 5, entry 0 is implied and the list ends with an empty name.
std::vector<PathEntry> read_entries_v4(ByteReader& in, std::string_view first, bool are_files) {
  std::vector<PathEntry> entries = {{first}};
  for (std::string_view name = in.c_string(); !name.empty(); name = in.c_string()) {
    entries.push_back({name, are_files ? in.unsigned_leb() : 0});
    if (!are_files) continue;
    in.unsigned_leb();  // Its time.
    in.unsigned_leb();  // Its size.
  }
  return entries;
}

void append_component(std::string& path, std::string_view component) {
  if (component.starts_with('/')) path.clear();
  if (!path.empty() && !path.ends_with('/')) path += '/';
  path += component;
}

FileTable join_paths(const std::vector<PathEntry>& folders, const std::vector<PathEntry>& files,
                     std::string_view unit_folder, StringPool& strings) {
  FileTable table;
  table.paths.reserve(files.size());
  std::string path;
  for (const PathEntry& file : files) {
    // Not an assignment, which compares addresses and so would fail our own hunt.
    path.clear();
    // Folder 0 is the unit's own; the others may be relative to it.
    if (file.folder != 0 || folders.empty()) path += unit_folder;
    if (file.folder < folders.size()) append_component(path, folders[file.folder].name);
    append_component(path, file.name);
    table.paths.push_back(file.name.empty() ? std::string_view() : strings.intern(path));
  }
  return table;
}

}  // namespace

LineHeader read_line_header(const LineSource& source, StringPool& strings) {
  ByteReader section(source.line_section);
  section.take(source.offset);
  uint64_t length = section.fixed(4);
  const size_t offset_size = length == 0xFFFFFFFF ? 8 : 4;
  if (offset_size == 8) length = section.fixed(8);
  ByteReader table(section.take(length));
  const uint64_t version = table.fixed(2);
  if (version < 2 || version > 5) throw DwarfError("a line table has an unknown version");
  if (version == 5) table.take(2);  // The sizes of an address and of a segment selector.
  ByteReader in(table.take(table.fixed(offset_size)));

  LineHeader header;
  header.program = table.take(table.size());
  header.instruction_length = in.byte();
  if (version >= 4) in.byte();  // Operations an instruction, which only VLIW machines need.
  header.default_is_statement = in.byte() != 0;
  header.line_base = static_cast<int8_t>(in.byte());
  header.line_range = in.byte();
  header.opcode_base = in.byte();
  if (header.line_range == 0 || header.opcode_base == 0) {
    throw DwarfError("a line table has a bad header");
  }
  header.argument_counts = in.take(header.opcode_base - 1U);

  const std::vector<PathEntry> folders = version == 5 ? read_entries_v5(in, source, offset_size)
                                                      : read_entries_v4(in, source.folder, false);
  const std::vector<PathEntry> files =
      version == 5 ? read_entries_v5(in, source, offset_size) : read_entries_v4(in, "", true);
  header.files = join_paths(folders, files, source.folder, strings);
  return header;
}

}  // namespace samegrind
