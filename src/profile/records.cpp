#include "profile/records.h"

#include <algorithm>

namespace samegrind {
namespace {

/// Seven bits a byte, the lowest first.
[[gnu::always_inline]] inline void put_number(char*& at, uint64_t value) {
  for (; value >= 0x80; value >>= 7U) *at++ = static_cast<char>(value | 0x80U);
  *at++ = static_cast<char>(value);
}

/// The sign goes into the lowest bit, so that a short step back is short too.
[[gnu::always_inline]] inline void put_step(char*& at, uint64_t from, uint64_t to) {
  const uint64_t step = to - from;
  put_number(at, step << 1U ^ (0 - (step >> 63U)));
}

}  // namespace

void Records::add(RecordRange& range, const Record& record) {
  ++count_;
  if (range.empty()) {
    range.begin = size_;
    last_ = {};
  }
  constexpr size_t longest_number = 10;
  if (const size_t needed = size_ + (record.costs.size() + 12) * longest_number;
      bytes_.size() < needed)
    bytes_.resize(needed + std::min<size_t>(size_ / 8, 65536));
  char* const first = bytes_.data() + size_;
  char* at = first + 1;
  const Place& place = record.place;
  const Position& position = place.position;
  auto head = static_cast<unsigned>(record.kind);

  put_step(at, last_.position.address, position.address);
  if (position.line != last_.position.line) {
    head |= new_line;
    put_step(at, last_.position.line, position.line);
  }
  if (place.file != last_.file || place.inlined != last_.inlined ||
      position.basic_block != last_.position.basic_block) {
    head |= new_rest;
    const SourceIds source{place.file, place.inlined};
    if (sources.empty() || sources.back() != source) sources.push_back(source);
    put_number(at, sources.size() - 1);
    put_step(at, last_.position.basic_block, position.basic_block);
  }
  last_ = place;

  const Target& target = record.target;
  if (record.kind == Record::Kind::call) {
    put_number(at, destinations.size());
    put_number(at, target.count);
    destinations.push_back(target);  // NOLINT(cppcoreguidelines-slicing)
  } else if (record.kind != Record::Kind::self) {
    if (last_jump_ == SIZE_MAX || destinations[last_jump_].function != target.function) {
      last_jump_ = destinations.size();
      destinations.push_back({.function = target.function, .is_of_jumps = true});
    }
    put_number(at, last_jump_);
    put_number(at, target.count);
    put_number(at, target.executed);
    put_step(at, position.address, target.position.address);
    put_step(at, position.basic_block, target.position.basic_block);
    put_step(at, position.line, target.position.line);
  }

  size_t count = record.costs.size();
  while (count > 0 && record.costs[count - 1] == 0) --count;
  if (count >= many_costs) put_number(at, count);
  uint64_t bits = record.kind == Record::Kind::self ? 0 : target.count | target.executed;
  for (const uint64_t cost : record.costs.first(count)) {
    put_number(at, cost);
    bits |= cost;
  }
  all_bits_ |= bits;
  *first = static_cast<char>(head | std::min<size_t>(count, many_costs) << 4U);
  range.end = size_ += static_cast<size_t>(at - first);
}

uint64_t Records::Reader::long_number(uint8_t first) {
  uint64_t value = first & 0x7fU;
  for (unsigned shift = 7;; shift += 7) {
    const auto byte = static_cast<uint8_t>(*at_++);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
}

void Records::Reader::read_rest() {
  const SourceIds& source = records_.sources[number()];
  record_.place.file = source.file;
  record_.place.inlined = source.inlined;
  record_.place.position.basic_block += step();
}

void Records::Reader::read_target() {
  Target& target = record_.target = {records_.destinations[number()]};
  target.count = number();
  if (record_.kind == Record::Kind::call) return;
  target.executed = number();
  const Position& from = record_.place.position;
  target.position.address = from.address + step();
  target.position.basic_block = from.basic_block + step();
  target.position.line = from.line + step();
}

}  // namespace samegrind
