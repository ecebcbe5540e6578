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

/// Sorts the records of one function after another, and sums those of one place.
class RecordMerger {
 public:
  RecordMerger(const Part& part, const Ranks& ranks, bool is_signed)
      : part_(part), ranks_(ranks), is_signed_(is_signed), sums_(part.events.size()) {}

  /// `visit` gets each merged record, with ranked names. Its costs may stop short.
  template <typename Visit>
  void merge(std::span<const Block* const> blocks, Visit visit) {
    gather(blocks);
    const auto before = [this](const Entry& a, const Entry& b) { return compare(a, b) < 0; };
    if (!std::is_sorted(entries_.begin(), entries_.end(), before))
      std::sort(entries_.begin(), entries_.end(), before);
    Record record;
    for (auto entry = entries_.begin(); entry != entries_.end();) {
      const Entry& first = *entry++;
      record.place = first.place;
      record.kind = first.kind;
      record.costs = costs_of(first);
      if (first.kind != Record::Kind::self) record.target = targets_[first.target];
      for (; entry != entries_.end() && compare(first, *entry) == 0; ++entry) add(*entry, record);
      visit(record);
    }
  }

  /// Whether no sum has overflowed.
  bool fits = true;

 private:
  struct Entry {
    Place place;
    Record::Kind kind;
    /// Without addresses, the function's own file comes first, and each other file's lines
    /// together.
    bool foreign;
    uint16_t cost_count;
    uint32_t target;
    size_t first_cost;
  };

  void gather(std::span<const Block* const> blocks) {
    entries_.clear();
    targets_.clear();
    costs_.clear();
    for (const Block* block : blocks) {
      for (const Record& record : part_.records_of(*block)) {
        size_t count = record.costs.size();
        while (count > 0 && record.costs[count - 1] == 0) --count;
        entries_.push_back({ranks_.of(record.place), record.kind,
                            record.place.file != block->function.file, static_cast<uint16_t>(count),
                            static_cast<uint32_t>(targets_.size()), costs_.size()});
        for (size_t e = 0; e < count; ++e) costs_.push_back(record.costs[e]);
        if (record.kind != Record::Kind::self)
          targets_.emplace_back(record.target).function = ranks_.of(record.target.function);
      }
    }
  }

  [[nodiscard]] std::strong_ordering compare(const Entry& a, const Entry& b) const {
    if (a.place.position.address != b.place.position.address)
      return a.place.position.address <=> b.place.position.address;
    const auto key = [](const Entry& e) {
      return std::tie(e.place.position.basic_block, e.foreign, e.place.file, e.place.position.line,
                      e.place.inlined, e.kind);
    };
    const std::strong_ordering order = key(a) <=> key(b);
    if (order != 0 || a.kind == Record::Kind::self) return order;
    return std::tie(targets_[a.target].function, targets_[a.target].position) <=>
           std::tie(targets_[b.target].function, targets_[b.target].position);
  }

  [[nodiscard]] CostRow costs_of(const Entry& entry) const {
    return {costs_.data() + entry.first_cost, entry.cost_count};
  }

  void add(const Entry& entry, Record& sum) {
    if (sum.costs.data() != sums_.data()) {
      std::fill(std::copy(sum.costs.begin(), sum.costs.end(), sums_.begin()), sums_.end(), 0);
      sum.costs = sums_;
    }
    for (size_t e = 0; e < entry.cost_count; ++e)
      fits &= add_cost(sums_[e], costs_of(entry)[e], is_signed_);
    if (entry.kind == Record::Kind::self) return;
    fits &= add_cost(sum.target.count, targets_[entry.target].count, false);
    fits &= add_cost(sum.target.executed, targets_[entry.target].executed, false);
  }

  const Part& part_;
  const Ranks& ranks_;
  bool is_signed_;
  std::vector<Entry> entries_;
  std::vector<Target> targets_;
  std::vector<uint64_t> costs_;
  std::vector<uint64_t> sums_;
};

/// In their canonical order.
std::map<FunctionId, std::vector<const Block*>> functions_of(const Part& part, const Ranks& ranks) {
  std::map<FunctionId, std::vector<const Block*>> functions;
  for (const Block& block : part.blocks) {
    if (!block.records.empty()) functions[ranks.of(block.function)].push_back(&block);
  }
  return functions;
}

Part canonical_part(const Part& part, const Ranks& ranks, bool is_signed, bool& fits) {
  const auto functions = functions_of(part, ranks);
  Part result{part.events, part.positions, part.number,
              part.thread, part.trigger,   part.has_markers && !functions.empty(),
              part.totals};
  result.blocks.reserve(functions.size());
  RecordMerger merger(part, ranks, is_signed);
  // With negative costs, whether a running sum fits depends on the order.
  std::vector<uint64_t> sums(part.events.size());
  for (const auto& [function, blocks] : functions) {
    Block block{.function = function, .identity = result.blocks.size()};
    merger.merge(blocks, [&](const Record& record) {
      if (block.records.empty()) block.first = record.place;
      block.last = record.place;
      result.records.add(block.records, record);
      for (size_t e = 0; is_signed && record.kind == Record::Kind::self && e < record.costs.size();
           ++e)
        fits &= add_cost(sums[e], record.costs[e], true);
    });
    result.blocks.push_back(block);
  }
  fits &= merger.fits;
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
    RecordMerger merger(part, ranks, false);
    for (const auto& [function, blocks] : functions) {
      push(function);
      const size_t count = words_.size();
      words_.push_back(0);
      merger.merge(blocks, [&](const Record& record) {
        ++words_[count];
        push(record);
        for (const size_t e : columns)
          words_.push_back(e < record.costs.size() ? record.costs[e] : 0);
      });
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
  void push(const Record& record) {
    push(record.place.position);
    words_.insert(words_.end(), {names_[record.place.file], names_[record.place.inlined],
                                 static_cast<uint64_t>(record.kind)});
    if (record.kind == Record::Kind::self) return;
    const Target& target = record.target;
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
  for (const Part& part : profile.parts)
    result.parts.push_back(canonical_part(part, ranks, profile.signed_costs, fits));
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
    for (Block& block : part.blocks) {
      part.rewrite(block, [&](Record& record) {
        drop(record.place.position);
        drop(record.target.position);
      });
    }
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
  for (Part& part : std::span(profile.parts).subspan(1)) {
    for (const Block& block : part.blocks) {
      RecordRange& range = all.blocks.emplace_back(block).records = {};
      for (const Record& record : part.records_of(block)) all.records.add(range, record);
    }
    part.records = {};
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
