#include "profile/canonical.h"

#include <algorithm>
#include <set>
#include <span>
#include <tuple>

namespace samegrind {

/// Sorts the records of one function after another, and sums those of one place.
class CanonicalOrder::RecordMerger {
 public:
  RecordMerger(const Part& part, const CanonicalOrder& order)
      : part_(part),
        order_(order),
        is_signed_(order.profile_.signed_costs),
        sums_(part.events.size()) {}

  /// `visit` gets each merged record, with ranked names. Its costs may stop short.
  template <typename Visit>
  void merge(Visit visit) {
    const auto before = [this](const Entry& a, const Entry& b) { return compare(a, b) < 0; };
    if (!std::ranges::is_sorted(entries_, before)) std::ranges::sort(entries_, before);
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
    entries_.clear();
    targets_.clear();
    costs_.clear();
  }

  /// Adds a block to the function that `merge` will end.
  void gather(const Block& block) {
    for (const Record& record : part_.records_of(block)) {
      const Place& place = record.place;
      size_t count = record.costs.size();
      while (count > 0 && record.costs[count - 1] == 0) --count;
      entries_.push_back({{place.position, order_.ranks_[place.file], order_.ranks_[place.inlined]},
                          record.kind,
                          place.file != block.function.file,
                          static_cast<uint16_t>(count),
                          static_cast<uint32_t>(targets_.size()),
                          costs_.size()});
      for (size_t e = 0; e < count; ++e) costs_.push_back(record.costs[e]);
      if (record.kind != Record::Kind::self)
        targets_.emplace_back(record.target).function = order_.ranked(record.target.function);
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
  const CanonicalOrder& order_;
  bool is_signed_;
  std::vector<Entry> entries_;
  std::vector<Target> targets_;
  std::vector<uint64_t> costs_;
  std::vector<uint64_t> sums_;
};

CanonicalOrder::CanonicalOrder(const Profile& profile)
    : profile_(profile), ranks_(profile.names.size()) {
  std::vector<std::pair<std::string_view, NameId>> order;
  order.reserve(profile.names.size());
  for (const std::string& name : profile.names) order.emplace_back(name, order.size());
  std::sort(order.begin(), order.end());
  for (const auto& [name, id] : order) {
    ranks_[id] = static_cast<NameId>(sorted_.size());
    sorted_.push_back(name);
  }
}

bool CanonicalOrder::walk(const Part& part,
                          const std::function<void(const FunctionId&)>& begin_function,
                          const std::function<void(const Record&)>& visit) const {
  std::vector<std::pair<FunctionId, const Block*>> blocks;
  for (const Block& block : part.blocks) {
    if (!block.records.empty()) blocks.emplace_back(ranked(block.function), &block);
  }
  std::sort(blocks.begin(), blocks.end());
  RecordMerger merger(part, *this);
  for (auto it = blocks.begin(); it != blocks.end();) {
    const FunctionId function = it->first;
    for (; it != blocks.end() && it->first == function; ++it) merger.gather(*it->second);
    begin_function(function);
    merger.merge(visit);
  }
  return merger.fits;
}

bool CanonicalOrder::overflows() const {
  return std::ranges::any_of(profile_.parts, [&](const Part& part) {
    // With negative costs, whether a running sum fits depends on the order.
    std::vector<uint64_t> sums(part.events.size());
    bool fits = true;
    const auto add = [&](const Record& record) {
      if (!profile_.signed_costs || record.kind != Record::Kind::self) return;
      for (size_t e = 0; e < record.costs.size(); ++e)
        fits &= add_cost(sums[e], record.costs[e], true);
    };
    const auto ignore = [](const FunctionId& /*function*/) {};
    return part.records.sums_may_overflow() && !(walk(part, ignore, add) && fits);
  });
}

namespace {

/// Hashes names by content: a name that is defined but never used must not shift the others.
class ContentHasher {
 public:
  explicit ContentHasher(const Profile& profile) : order_(profile) {
    for (const std::string_view name : order_.names()) names_.push_back(digest_of(name).low);
  }

  void add(const Part& part) {
    std::vector<size_t> columns;
    for (size_t e = 0; e < part.events.size(); ++e) {
      hasher_.add(part.events[e]);
      if (!is_time_event(part.events[e])) columns.push_back(e);
    }
    const auto begin_function = [&](const FunctionId& function) {
      flush();
      push(function);
      words_.push_back(0);
    };
    std::set<FunctionId> functions;
    for (const Block& block : part.blocks) {
      if (!block.records.empty()) functions.insert(block.function);
    }
    hasher_.add(functions.size());
    order_.walk(part, begin_function, [&](const Record& record) {
      // The number of records follows the function's three names.
      ++words_[3];
      push(record);
      for (const size_t e : columns)
        words_.push_back(e < record.costs.size() ? record.costs[e] : 0);
    });
    flush();
  }

  [[nodiscard]] Digest finish() const { return hasher_.finish(); }

 private:
  void flush() {
    hasher_.append({reinterpret_cast<const char*>(words_.data()), words_.size() * 8});
    words_.clear();
  }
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

  CanonicalOrder order_;
  std::vector<uint64_t> names_;
  std::vector<uint64_t> words_;
  Hasher hasher_;
};

}  // namespace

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
  if (std::ranges::any_of(profile.parts, differs)) return false;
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
  ContentHasher hasher(profile);
  for (const Part& part : profile.parts) hasher.add(part);
  return hasher.finish();
}

Digest layout_digest(std::string_view text, const Profile& profile) {
  Hasher hasher;
  if (std::ranges::any_of(totals_of(profile).events, is_time_event)) {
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
