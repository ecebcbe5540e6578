// A profile in Callgrind's format, with its blocks in file order: merging them would erase the
// very fault that `contiguity` looks for. canonical.h derives the merged form.
#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/amount.h"
#include "base/text.h"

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

/// Where a call or a jump went, and how often.
struct Target {
  FunctionId function;
  /// The profile had a call to a stub here, which stubs.h has bypassed.
  bool through_stub = false;
  Position position;
  uint64_t count = 0;
  /// For a conditional jump, how often it was executed; `count` is how often it was taken.
  uint64_t executed = 0;
};

struct Record {
  enum class Kind : uint8_t { self, call, jump, conditional_jump };

  Place place;
  Kind kind = Kind::self;
  /// An index into `Part::targets`, for all kinds but `self`.
  uint32_t target = 0;
};

/// One `fn=` line with a body.
struct Block {
  FunctionId function;
  /// Equal for the blocks of one function within a part. Names are not enough for that: with
  /// `--separate-callers`, two functions may share one.
  uint64_t identity = 0;
  /// The line of `fn=` in the file.
  uint64_t header_line = 0;
  Place first;
  Place last;
  size_t first_record = 0;
  size_t end_record = 0;
};

/// One dump of one thread, or of all.
struct Part {
  Strings events;
  /// The position columns: "instr", "bb", "line".
  Strings positions = {"line"};
  /// From `part:`.
  uint64_t number = 1;
  /// From 1, for the thread that the process began with; 0 unless threads are dumped apart.
  uint64_t thread = 0;
  /// Why it was dumped, from `desc: Trigger:`.
  std::string trigger;
  /// Whether it has any `cfni=` line, even one that only says "not inlined".
  bool has_markers = false;
  /// The sum of the self costs, whatever `totals:` and `summary:` claim.
  std::vector<uint64_t> totals;

  std::vector<Block> blocks;
  std::vector<Record> records;
  std::vector<Target> targets;
  /// One row of `events.size()` for each record. A call's row is its inclusive cost.
  std::vector<uint64_t> costs;

  /// Whether it was dumped because the program ended.
  [[nodiscard]] bool is_final() const { return trigger == "Program termination"; }
  [[nodiscard]] bool has_column(std::string_view position) const;

  [[nodiscard]] std::span<const uint64_t> costs_of(size_t record) const {
    return {costs.data() + record * events.size(), events.size()};
  }
};

inline Amount amount_of(uint64_t cost, bool is_signed) {
  return is_signed ? Amount{static_cast<int64_t>(cost)} : Amount{cost};
}

/// Returns false if the sum does not fit.
inline bool add_cost(uint64_t& sum, uint64_t cost, bool is_signed) {
  if (!is_signed) return !__builtin_add_overflow(sum, cost, &sum);
  const Amount exact = amount_of(sum, true) + amount_of(cost, true);
  sum += cost;
  return exact == amount_of(sum, true);
}

/// An `event:` line.
struct EventDefinition {
  struct Term {
    int64_t factor = 1;
    std::string event;
  };

  std::string name;
  /// Empty unless it is derived from other events.
  std::vector<Term> terms;
  std::string long_name;
};

struct Profile {
  std::string creator;
  std::string command;
  /// The `desc:` lines that say what the costs mean, such as the sizes of the simulated caches.
  Strings descriptions;
  std::vector<EventDefinition> definitions;
  /// Xdebug's memory costs and the output of cg_diff may be negative. All costs are then in two's
  /// complement.
  bool signed_costs = false;
  Strings names = {""};
  std::vector<Part> parts;
  /// Of the file that it was read from.
  uint64_t line_count = 0;

  [[nodiscard]] Amount amount(uint64_t cost) const { return amount_of(cost, signed_costs); }

  /// Other producers repeat `fn=` by design, and promise less in other ways.
  [[nodiscard]] bool from_callgrind() const { return creator.starts_with("callgrind"); }
  [[nodiscard]] bool has_costs() const;
  [[nodiscard]] bool has_threads() const;
};

/// Self costs by event, summed over parts.
struct Totals {
  Strings events;
  std::vector<Amount> costs;

  /// The event's column, added if it is new.
  size_t column_of(const std::string& event);
};

Totals totals_of(const Profile& profile);

/// Those with any cost or call in them, sorted.
Strings objects_of(const Profile& profile);

/// Events that are measured by a clock, and so never repeat.
bool is_time_event(std::string_view event);

}  // namespace samegrind
