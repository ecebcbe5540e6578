#include "profile/canonical.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <span>
#include <tuple>

namespace samegrind {
namespace {

/// Maps each name id to its rank among the sorted names.
class Ranks {
 public:
  explicit Ranks(const Strings& names) : ranks_(names.size()) {
    std::vector<NameId> order(names.size());
    std::iota(order.begin(), order.end(), NameId{0});
    std::sort(order.begin(), order.end(), [&](NameId a, NameId b) { return names[a] < names[b]; });
    for (const NameId id : order) {
      ranks_[id] = static_cast<NameId>(sorted_.size());
      sorted_.push_back(names[id]);
    }
  }

  [[nodiscard]] const Strings& sorted() const { return sorted_; }
  [[nodiscard]] FunctionId of(const FunctionId& id) const {
    return {ranks_[id.object], ranks_[id.file], ranks_[id.name]};
  }
  [[nodiscard]] Place of(const Place& place) const {
    return {place.position, ranks_[place.file], ranks_[place.inlined]};
  }

 private:
  std::vector<NameId> ranks_;
  Strings sorted_;
};

/// A record with ranked names, and where it came from.
struct Entry {
  Place place;
  Record::Kind kind;
  Target target;
  size_t record;
  bool foreign;

  /// Without addresses, the function's own file comes first, and each other file's lines together.
  [[nodiscard]] auto key() const {
    return std::tie(place.position.address, place.position.basic_block, foreign, place.file,
                    place.position.line, place.inlined, kind, target.function, target.position);
  }
};

/// `entries` is given, so that one buffer serves all functions.
void sort_entries(const Part& part, const std::vector<const Block*>& blocks, const Ranks& ranks,
                  std::vector<Entry>& entries) {
  entries.clear();
  for (const Block* block : blocks) {
    for (size_t i = block->first_record; i < block->end_record; ++i) {
      const Record& record = part.records[i];
      Target target;
      if (record.kind != Record::Kind::self) {
        target = part.targets[record.target];
        target.function = ranks.of(target.function);
      }
      entries.push_back({ranks.of(record.place), record.kind, target, i,
                         record.place.file != block->function.file});
    }
  }
  const auto before = [](const Entry& a, const Entry& b) { return a.key() < b.key(); };
  if (!std::is_sorted(entries.begin(), entries.end(), before))
    std::sort(entries.begin(), entries.end(), before);
}

/// Returns false if a sum overflows.
bool append_merged(const std::vector<Entry>& entries, const Part& from, Part& to, bool is_signed) {
  const size_t events = from.events.size();
  bool fits = true;
  for (size_t i = 0; i < entries.size(); ++i) {
    const Entry& entry = entries[i];
    const bool has_target = entry.kind != Record::Kind::self;
    if (i == 0 || entry.key() != entries[i - 1].key()) {
      to.records.push_back({entry.place, entry.kind, static_cast<uint32_t>(to.targets.size())});
      for (size_t e = 0; e < events; ++e) to.costs.push_back(0);
      if (has_target) to.targets.push_back(entry.target);
    } else if (has_target) {
      fits &= add_cost(to.targets.back().count, entry.target.count, false);
      fits &= add_cost(to.targets.back().executed, entry.target.executed, false);
    }
    const std::span<const uint64_t> costs = from.costs_of(entry.record);
    for (size_t e = 0; e < events; ++e) {
      fits &= add_cost(to.costs[to.costs.size() - events + e], costs[e], is_signed);
    }
  }
  return fits;
}

/// In their canonical order.
std::map<FunctionId, std::vector<const Block*>> functions_of(const Part& part, const Ranks& ranks) {
  std::map<FunctionId, std::vector<const Block*>> functions;
  for (const Block& block : part.blocks) {
    if (block.end_record > block.first_record)
      functions[ranks.of(block.function)].push_back(&block);
  }
  return functions;
}

Part canonical_part(const Part& part, const Ranks& ranks, bool is_signed, bool& fits) {
  Part result{part.events, part.positions, part.number,
              part.thread, part.trigger,   part.has_markers && !part.records.empty(),
              part.totals};
  result.records.reserve(part.records.size());
  result.costs.reserve(part.costs.size());
  std::vector<Entry> entries;
  for (const auto& [function, blocks] : functions_of(part, ranks)) {
    sort_entries(part, blocks, ranks, entries);
    const size_t first_record = result.records.size();
    fits &= append_merged(entries, part, result, is_signed);
    result.blocks.push_back({.function = function,
                             .identity = result.blocks.size(),
                             .first = entries.front().place,
                             .last = entries.back().place,
                             .first_record = first_record,
                             .end_record = result.records.size()});
  }
  return result;
}

/// Hashes names by content: a name that is defined but never used must not shift the others.
class ContentHasher {
 public:
  explicit ContentHasher(const Strings& names) {
    for (const std::string& name : names) names_.push_back(digest_of(name).low);
  }

  /// One function at a time, so that the canonical form is never in memory as a whole.
  void add(const Part& part, const Ranks& ranks) {
    std::vector<size_t> columns;
    for (size_t e = 0; e < part.events.size(); ++e) {
      hasher_.add(part.events[e]);
      if (!is_time_event(part.events[e])) columns.push_back(e);
    }
    const auto functions = functions_of(part, ranks);
    hasher_.add(functions.size());
    std::vector<Entry> entries;
    Part merged;
    for (const auto& [function, blocks] : functions) {
      merged.records.clear();
      merged.targets.clear();
      merged.costs.clear();
      sort_entries(part, blocks, ranks, entries);
      append_merged(entries, part, merged, false);
      push(function);
      words_.push_back(merged.records.size());
      for (size_t i = 0; i < merged.records.size(); ++i) {
        push(merged, merged.records[i]);
        for (const size_t e : columns) words_.push_back(merged.costs[i * part.events.size() + e]);
      }
      hasher_.append({reinterpret_cast<const char*>(words_.data()), words_.size() * 8});
      words_.clear();
    }
  }

  [[nodiscard]] Digest finish() const { return hasher_.finish(); }

 private:
  void push(const FunctionId& id) {
    words_.insert(words_.end(), {names_[id.object], names_[id.file], names_[id.name]});
  }
  void push(const Position& at) {
    words_.insert(words_.end(), {at.address, at.basic_block, at.line});
  }
  void push(const Part& part, const Record& record) {
    push(record.place.position);
    words_.insert(words_.end(), {names_[record.place.file], names_[record.place.inlined],
                                 static_cast<uint64_t>(record.kind)});
    if (record.kind == Record::Kind::self) return;
    const Target& target = part.targets[record.target];
    push(target.function);
    push(target.position);
    words_.insert(words_.end(), {target.count, target.executed});
  }

  std::vector<uint64_t> names_;
  std::vector<uint64_t> words_;
  Hasher hasher_;
};

}  // namespace

Profile canonical(const Profile& profile, bool* overflow) {
  const Ranks ranks(profile.names);
  Profile result{profile.creator,     profile.command,      profile.descriptions,
                 profile.definitions, profile.signed_costs, ranks.sorted()};
  bool fits = true;
  for (const Part& part : profile.parts) {
    result.parts.push_back(canonical_part(part, ranks, profile.signed_costs, fits));
    // With negative costs, whether a running sum fits depends on the order.
    const Part& sorted = result.parts.back();
    std::vector<uint64_t> sums(part.events.size());
    for (size_t i = 0; profile.signed_costs && i < sorted.records.size(); ++i) {
      if (sorted.records[i].kind != Record::Kind::self) continue;
      for (size_t e = 0; e < sums.size(); ++e)
        fits &= add_cost(sums[e], sorted.costs_of(i)[e], true);
    }
  }
  if (overflow != nullptr) *overflow = !fits;
  return result;
}

void drop_basic_blocks(Profile& profile) {
  for (Part& part : profile.parts) {
    if (!part.has_column("bb")) continue;
    const bool has_addresses = part.has_column("instr");
    const auto drop = [&](Position& at) {
      at = {has_addresses ? at.address : at.basic_block, 0, at.line};
    };
    for (Record& record : part.records) drop(record.place.position);
    for (Target& target : part.targets) drop(target.position);
    part.positions = part.has_column("line") ? Strings{"instr", "line"} : Strings{"instr"};
  }
}

bool merge_parts(Profile& profile) {
  Part& all = profile.parts.front();
  const auto differs = [&](const Part& part) {
    return part.events != all.events || part.positions != all.positions;
  };
  if (std::any_of(profile.parts.begin(), profile.parts.end(), differs)) return false;
  if (profile.parts.size() == 1) return true;
  for (const Part& part : std::span(profile.parts).subspan(1)) {
    for (Block block : part.blocks) {
      block.first_record += all.records.size();
      block.end_record += all.records.size();
      all.blocks.push_back(block);
    }
    for (Record record : part.records) {
      record.target += static_cast<uint32_t>(all.targets.size());
      all.records.push_back(record);
    }
    all.targets.insert(all.targets.end(), part.targets.begin(), part.targets.end());
    all.costs.insert(all.costs.end(), part.costs.begin(), part.costs.end());
    for (size_t e = 0; e < all.totals.size(); ++e) all.totals[e] += part.totals[e];
    all.has_markers = all.has_markers || part.has_markers;
    all.trigger = part.trigger;
  }
  all.thread = 0;
  profile.parts.resize(1);
  return true;
}

Digest content_digest(const Profile& profile) {
  const Ranks ranks(profile.names);
  ContentHasher hasher(ranks.sorted());
  for (const Part& part : profile.parts) hasher.add(part, ranks);
  return hasher.finish();
}

Digest layout_digest(std::string_view text, const Profile& profile) {
  Hasher hasher;
  const Strings events = totals_of(profile).events;
  if (std::any_of(events.begin(), events.end(), is_time_event)) {
    for (const Part& part : profile.parts) {
      for (const Block& block : part.blocks) hasher.add(profile.names[block.function.name]);
    }
    return hasher.finish();
  }
  // A colon is rare, so that this need not look at each line.
  size_t kept = 0;
  for (size_t colon = text.find(':'); colon != std::string_view::npos;
       colon = text.find(':', colon)) {
    const size_t start = text.rfind('\n', colon) + 1;
    const std::string_view key = text.substr(start, colon - start);
    colon = std::min(text.find('\n', colon), text.size() - 1) + 1;
    if (key != "pid" && key != "desc" && key != "thread") continue;
    hasher.append(text.substr(kept, start - kept));
    kept = colon;
  }
  hasher.append(text.substr(kept));
  return hasher.finish();
}

}  // namespace samegrind
