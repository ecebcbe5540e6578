// The cost lines, calls and jumps of a profile, packed to about the size of their text.
#pragma once

#include <array>
#include <bit>
#include <compare>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profile/limits.h"

namespace samegrind {

/// An index into `Profile::names`. Equal names have equal ids, and 0 is the empty name.
using NameId = uint32_t;

struct FunctionId {
  NameId object = 0;
  /// The file of the function's first instruction, which may be a header.
  NameId file = 0;
  NameId name = 0;
  auto operator<=>(const FunctionId&) const = default;
};

/// Columns that the profile does not have are 0.
struct Position {
  uint64_t address = 0;
  uint64_t basic_block = 0;
  uint64_t line = 0;
  auto operator<=>(const Position&) const = default;
};

/// Where a cost arose.
struct Place {
  Position position;
  NameId file = 0;
  /// The innermost inlined function, from `cfni=`.
  NameId inlined = 0;
  auto operator<=>(const Place&) const = default;
};

/// The code that a call or a jump went to.
struct Destination {
  FunctionId function;
  /// In `Records::destinations`, it serves jumps and not a call.
  bool is_of_jumps = false;
  Position position;
};

struct Target : Destination {
  uint64_t count = 0;
  /// For a conditional jump, how often it was executed; `count` is how often it was taken.
  uint64_t executed = 0;
};

/// One for each event. A call's are inclusive.
using CostRow = std::span<const uint64_t>;

struct Record {
  enum class Kind : uint8_t { self, call, jump, conditional_jump };
  Place place;
  Kind kind = Kind::self;
  /// It means nothing for `self`.
  Target target;
  CostRow costs;
};

/// Some records that were added one after the other.
struct RecordRange {
  size_t begin = 0;
  size_t end = 0;
  [[nodiscard]] bool empty() const { return begin == end; }
};

/// A record takes a byte that says what it has, and then numbers of as many bytes as they need.
/// Positions count from the record before, and zeros at the end of the costs are left out. So a
/// range can only be read from its beginning. Names stand in two tables, where they can be changed.
class Records {
 public:
  struct SourceIds {
    NameId file = 0;
    NameId inlined = 0;
    bool operator==(const SourceIds&) const = default;
  };
  class Reader;

  /// The range must be empty, or the one that was added to last. The costs may stop short.
  void add(RecordRange& range, const Record& record);
  /// Each record's costs are `events` long. A record is valid until the next is read.
  [[nodiscard]] Reader read(RecordRange range, size_t events) const;

  /// The number of records, and the bytes that they take.
  [[nodiscard]] size_t count() const { return count_; }
  [[nodiscard]] size_t size() const { return size_; }
  /// False only if no sum of costs or of counts can pass 63 bits.
  [[nodiscard]] bool sums_may_overflow() const {
    return std::bit_width(all_bits_) + std::bit_width(size_) > 63;
  }

  bool operator==(const Records& other) const {
    return bytes() == other.bytes() && sources == other.sources;
  }

  std::vector<SourceIds> sources;
  /// One for each call. Jumps share one as long as they stay in a function, and have their
  /// positions among their bytes.
  std::vector<Destination> destinations;

 private:
  enum Head : uint8_t {
    kind_bits = 3,
    new_line = 4,
    /// Another source or another basic block.
    new_rest = 8,
    /// The number of costs is in the upper half, unless it is this or more.
    many_costs = 15,
  };

  [[nodiscard]] std::string_view bytes() const { return {bytes_.data(), size_}; }

  /// It is longer than `size_`, so that a record can be written straight into it.
  std::string bytes_;
  size_t size_ = 0;
  size_t count_ = 0;
  uint64_t all_bits_ = 0;
  Place last_;
  size_t last_jump_ = SIZE_MAX;
};

/// Both the range and its iterator's state. Records must not be added meanwhile.
class Records::Reader {
 public:
  Reader(const Records& records, RecordRange range, size_t events)
      : records_(records),
        at_(records.bytes_.data() + range.begin),
        end_(records.bytes_.data() + range.end),
        filled_(events) {
    record_.costs = {row_.data(), events};
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  /// Null at the end.
  [[gnu::always_inline]] const Record* next() {
    if (at_ == end_) return nullptr;
    const auto head = static_cast<uint8_t>(*at_++);
    Position& position = record_.place.position;
    record_.kind = static_cast<Record::Kind>(head & kind_bits);
    position.address += step();
    if ((head & new_line) != 0) position.line += step();
    if ((head & new_rest) != 0) read_rest();
    if (record_.kind != Record::Kind::self) read_target();
    const size_t count = head >> 4U == many_costs ? number() : head >> 4U;
    for (size_t i = 0; i < count; ++i) row_[i] = number();
    for (; filled_ > count; --filled_) row_[filled_ - 1] = 0;
    filled_ = count;
    return &record_;
  }

  struct Iterator {
    Reader* reader;
    const Record* record;
    const Record& operator*() const { return *record; }
    [[gnu::always_inline]] void operator++() { record = reader->next(); }
    bool operator==(std::default_sentinel_t /*end*/) const { return record == nullptr; }
  };
  Iterator begin() { return {this, next()}; }
  static std::default_sentinel_t end() { return {}; }

 private:
  [[gnu::always_inline]] uint64_t number() {
    const auto first = static_cast<uint8_t>(*at_++);
    return first < 0x80 ? first : long_number(first);
  }
  [[gnu::always_inline]] uint64_t step() {
    const uint64_t folded = number();
    return folded >> 1U ^ (0 - (folded & 1U));
  }
  uint64_t long_number(uint8_t first);
  void read_rest();
  void read_target();

  const Records& records_;
  const char* at_;
  const char* end_;
  Record record_;
  /// The costs past this are zero. There is room for the events that `diff` adds.
  size_t filled_;
  std::array<uint64_t, limit::events + 4> row_;
};

inline Records::Reader Records::read(RecordRange range, size_t events) const {
  return {*this, range, events};
}

}  // namespace samegrind
