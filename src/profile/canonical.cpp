#include "profile/canonical.h"

#include <algorithm>
#include <map>
#include <numeric>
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

  [[nodiscard]] auto key() const { return std::tie(place, kind, target.function, target.position); }
};

std::vector<Entry> sorted_entries(const Part& part, const std::vector<const Block*>& blocks,
                                  const Ranks& ranks) {
  std::vector<Entry> entries;
  for (const Block* block : blocks) {
    for (size_t i = block->first_record; i < block->end_record; ++i) {
      const Record& record = part.records[i];
      Target target;
      if (record.kind != Record::Kind::self) {
        target = part.targets[record.target];
        target.function = ranks.of(target.function);
      }
      entries.push_back({ranks.of(record.place), record.kind, target, i});
    }
  }
  std::sort(entries.begin(), entries.end(),
            [](const Entry& a, const Entry& b) { return a.key() < b.key(); });
  return entries;
}

void append_merged(const std::vector<Entry>& entries, const Part& from, Part& to) {
  const size_t events = from.events.size();
  for (size_t i = 0; i < entries.size(); ++i) {
    const Entry& entry = entries[i];
    const bool has_target = entry.kind != Record::Kind::self;
    if (i == 0 || entry.key() != entries[i - 1].key()) {
      to.records.push_back({entry.place, entry.kind, static_cast<uint32_t>(to.targets.size())});
      to.costs.resize(to.costs.size() + events);
      if (has_target) to.targets.push_back(entry.target);
    } else if (has_target) {
      to.targets.back().count += entry.target.count;
      to.targets.back().executed += entry.target.executed;
    }
    const std::span<const uint64_t> costs = from.costs_of(entry.record);
    for (size_t e = 0; e < events; ++e) to.costs[to.costs.size() - events + e] += costs[e];
  }
}

Part canonical_part(const Part& part, const Ranks& ranks) {
  std::map<FunctionId, std::vector<const Block*>> functions;
  for (const Block& block : part.blocks) functions[ranks.of(block.function)].push_back(&block);

  Part result{part.events, part.positions,   part.number, part.thread,
              part.final,  part.has_markers, part.totals};
  for (const auto& [function, blocks] : functions) {
    const std::vector<Entry> entries = sorted_entries(part, blocks, ranks);
    if (entries.empty()) continue;
    const size_t first_record = result.records.size();
    append_merged(entries, part, result);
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

  void add(const Part& part) {
    std::vector<size_t> columns;
    for (size_t e = 0; e < part.events.size(); ++e) {
      hasher_.add(part.events[e]);
      if (!is_time_event(part.events[e])) columns.push_back(e);
    }
    hasher_.add(part.blocks.size());
    for (const Block& block : part.blocks) {
      push(block.function);
      words_.push_back(block.end_record - block.first_record);
      for (size_t i = block.first_record; i < block.end_record; ++i) {
        push(part, part.records[i]);
        for (const size_t e : columns) words_.push_back(part.costs_of(i)[e]);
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

Profile canonical(const Profile& profile) {
  const Ranks ranks(profile.names);
  Profile result{profile.creator, profile.command, ranks.sorted()};
  for (const Part& part : profile.parts) result.parts.push_back(canonical_part(part, ranks));
  return result;
}

Digest content_digest(const Profile& profile) {
  const Profile sorted = canonical(profile);
  ContentHasher hasher(sorted.names);
  for (const Part& part : sorted.parts) hasher.add(part);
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
  const char* kept = text.data();
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (!line.starts_with("pid:") && !line.starts_with("desc:")) continue;
    hasher.append({kept, line.data()});
    kept = text.data();
  }
  hasher.append({kept, text.data()});
  return hasher.finish();
}

}  // namespace samegrind
