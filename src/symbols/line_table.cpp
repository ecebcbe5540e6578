#include "symbols/line_table.h"

#include <dwarf.h>

#include <algorithm>

#include "symbols/byte_reader.h"

namespace samegrind {
namespace {

/// The state machine of DWARF 5, section 6.2.
class LineMachine {
 public:
  LineMachine(const LineHeader& header, const SpanMap& code, std::vector<LineRow>& rows)
      : header_(header), code_(code), rows_(rows), in_(header.program) {
    start_sequence();
  }

  std::vector<Span> run() {
    while (!in_.empty()) {
      const uint8_t opcode = in_.byte();
      if (opcode >= header_.opcode_base) {
        const unsigned step = opcode - header_.opcode_base;
        advance(step / header_.line_range);
        row_.line += static_cast<uint32_t>(header_.line_base) + step % header_.line_range;
        emit_row();
      } else if (opcode == 0) {
        run_extended(ByteReader(in_.take(in_.unsigned_leb())));
      } else {
        run_standard(opcode);
      }
    }
    return std::move(spans_);
  }

 private:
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
        advance((255U - header_.opcode_base) / header_.line_range);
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

  void emit_row() {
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

  void close_span() {
    if (sequence_ != Sequence::live) return;
    spans_.push_back({{open_address_, address_}, static_cast<uint32_t>(rows_.size() - 1)});
  }

  enum class Sequence { starting, live, discarded };

  const LineHeader& header_;
  const SpanMap& code_;
  std::vector<LineRow>& rows_;
  std::vector<Span> spans_;
  ByteReader in_;

  uint64_t address_ = 0;
  LineRow row_;
  bool is_statement_ = true;
  Sequence sequence_ = Sequence::starting;
  /// Of the last row, whose span has no end yet.
  uint64_t open_address_ = 0;
  bool open_is_statement_ = false;
};

}  // namespace

LineTable::LineTable(LineHeader header, const SpanMap& code) {
  spans_ = SpanMap(LineMachine(header, code, rows_).run(), SpanMap::Winner::tightest);
  rows_.shrink_to_fit();
  files_ = std::move(header.files);
}

}  // namespace samegrind
