// A profile in Callgrind's format, with its blocks in file order: merging them would erase the
// very fault that `contiguity` looks for. canonical.h derives the merged form.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/amount.h"
#include "base/text.h"
#include "profile/records.h"

namespace samegrind {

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
  RecordRange records;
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
  Records records;

  /// Whether it was dumped because the program ended.
  [[nodiscard]] bool is_final() const { return trigger == "Program termination"; }
  [[nodiscard]] bool has_column(std::string_view position) const {
    return is_among(position, positions);
  }

  [[nodiscard]] Records::Reader records_of(const Block& block) const {
    return records.read(block.records, events.size());
  }
  /// Replaces the records of a block by what `change` makes of them.
  void rewrite(Block& block, const std::function<void(Record&)>& change);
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
  /// The counter writes as Callgrind does, and makes the same promises.
  static bool is_like_callgrind(std::string_view name) {
    return name.starts_with("callgrind") || name == counter_name;
  }
  static constexpr std::string_view counter_name = "samegrind-counter";
  [[nodiscard]] bool from_callgrind() const { return is_like_callgrind(creator); }
  [[nodiscard]] bool from_counter() const { return creator == counter_name; }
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

/// Where the event is among the events; their number if it is not.
size_t column_among(const Strings& events, const std::string& event);

/// Events that are measured by a clock, and so never repeat.
bool is_time_event(std::string_view event);

}  // namespace samegrind
