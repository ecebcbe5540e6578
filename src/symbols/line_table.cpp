#include "symbols/line_table.h"

#include <dwarf.h>

#include <algorithm>
#include <array>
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

/// The state machine of DWARF 5, section 6.2.
class LineMachine {
 public:
  LineMachine(const LineHeader& header, const SpanMap& code, std::vector<LineRow>& rows)
      : header_(header), code_(code), rows_(rows), in_(header.program) {
    // About what gcc's tables hold; what is not used is never touched.
    rows_.reserve(header.program.size() / 4);
    spans_.reserve(header.program.size() / 8);
    for (unsigned step = 0; step < steps_.size(); ++step) {
      steps_[step] = {static_cast<uint8_t>(step / header.line_range),
                      static_cast<uint8_t>(step % header.line_range)};
    }
    start_sequence();
  }

  std::vector<Span> run() {
    while (!in_.empty()) {
      const uint8_t opcode = in_.byte();
      if (opcode >= header_.opcode_base) {
        const auto [instructions, lines] =
            steps_[static_cast<uint8_t>(opcode - header_.opcode_base)];
        advance(instructions);
        row_.line += static_cast<uint32_t>(header_.line_base) + lines;
        emit_row();
      } else if (opcode == 0) {
        run_extended(ByteReader(in_.take(in_.unsigned_leb())));
      } else {
        run_standard(opcode);
      }
    }
    return in_order_of_address();
  }

 private:
  /// Each sequence is in order already, so sorting those is far cheaper than sorting the spans.
  std::vector<Span> in_order_of_address() {
    std::ranges::stable_sort(sequences_, {}, [&](const auto& s) { return spans_[s.first].start; });
    std::vector<Span> sorted;
    sorted.reserve(spans_.size());
    for (const auto& [first, end] : sequences_)
      sorted.insert(sorted.end(), &spans_[first], spans_.data() + end);
    return sorted;
  }

  void run_standard(uint8_t opcode) {
    switch (opcode) {
      case DW_LNS_copy:
        emit_row();
        break;
      case DW_LNS_advance_pc:
        advance(in_.unsigned_leb());
        break;
      case DW_LNS_advance_line:
        row_.line += static_cast<uint32_t>(in_.signed_leb());
        break;
      case DW_LNS_set_file:
        row_.file = static_cast<uint32_t>(in_.unsigned_leb());
        break;
      case DW_LNS_set_column:
        row_.column = static_cast<uint16_t>(in_.unsigned_leb());
        break;
      case DW_LNS_negate_stmt:
        is_statement_ = !is_statement_;
        break;
      case DW_LNS_const_add_pc:
        advance(steps_[255U - header_.opcode_base].first);
        break;
      case DW_LNS_fixed_advance_pc:
        address_ += in_.fixed(2);
        break;
      default:
        for (auto n = static_cast<uint8_t>(header_.argument_counts[opcode - 1U]); n > 0; --n) {
          in_.unsigned_leb();
        }
    }
  }

  void run_extended(ByteReader operation) {
    if (operation.empty()) return;
    const uint8_t opcode = operation.byte();
    if (opcode == DW_LNE_end_sequence) {
      close_span();
      const size_t first = sequences_.empty() ? 0 : sequences_.back().second;
      if (first < spans_.size()) sequences_.emplace_back(first, spans_.size());
      start_sequence();
    } else if (opcode == DW_LNE_set_address) {
      address_ = operation.fixed(operation.size());
    } else if (opcode == DW_LNE_set_discriminator) {
      row_.discriminator = static_cast<uint32_t>(operation.unsigned_leb());
    }
  }

  void advance(uint64_t instructions) { address_ += instructions * header_.instruction_length; }

  void start_sequence() {
    address_ = 0;
    row_ = {.file = 1, .line = 1};
    is_statement_ = header_.default_is_statement;
    sequence_ = Sequence::starting;
  }

  [[gnu::always_inline]] void emit_row() {
    LineRow row = row_;
    row_.discriminator = 0;
    if (sequence_ == Sequence::starting) {
      sequence_ = code_.find(address_) != nullptr ? Sequence::live : Sequence::discarded;
    } else if (sequence_ == Sequence::live && address_ == open_address_) {
      row.candidates = rows_.back().candidates;
      if (open_is_statement_ && row.candidates < UINT16_MAX) {
        ++row.candidates;
      } else {
        rows_.pop_back();
      }
    } else {
      close_span();
    }
    if (sequence_ == Sequence::discarded) return;
    rows_.push_back(row);
    open_address_ = address_;
    open_is_statement_ = is_statement_;
  }

  [[gnu::always_inline]] void close_span() {
    if (sequence_ != Sequence::live || address_ <= open_address_) return;
    spans_.push_back({{open_address_, address_}, static_cast<uint32_t>(rows_.size() - 1)});
  }

  enum class Sequence { starting, live, discarded };

  const LineHeader& header_;
  const SpanMap& code_;
  std::vector<LineRow>& rows_;
  std::vector<Span> spans_;
  /// Where each begins and ends in `spans_`.
  std::vector<std::pair<size_t, size_t>> sequences_;
  ByteReader in_;
  /// What each special opcode adds to the address and the line, without a division each time.
  std::array<std::pair<uint8_t, uint8_t>, 256> steps_;

  uint64_t address_ = 0;
  LineRow row_;
  bool is_statement_ = true;
  Sequence sequence_ = Sequence::starting;
  /// Of the last row, whose span has no end yet.
  uint64_t open_address_ = 0;
  bool open_is_statement_ = false;
};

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

LineTable::LineTable(LineHeader header, const SpanMap& code) {
  spans_ = SpanMap(LineMachine(header, code, rows_).run(), SpanMap::Winner::tightest);
  rows_.shrink_to_fit();
  files_ = std::move(header.files);
}

}  // namespace samegrind
