#include "symbols/line_table.h"

#include <dwarf.h>

#include <algorithm>
#include <array>

#include "symbols/byte_reader.h"

namespace samegrind {
namespace {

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
    std::stable_sort(sequences_.begin(), sequences_.end(), [&](const auto& a, const auto& b) {
      return spans_[a.first].start < spans_[b.first].start;
    });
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

LineTable::LineTable(LineHeader header, const SpanMap& code) {
  spans_ = SpanMap(LineMachine(header, code, rows_).run(), SpanMap::Winner::tightest);
  rows_.shrink_to_fit();
  files_ = std::move(header.files);
}

}  // namespace samegrind
