#include "profile/sites.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace samegrind {

void SiteCosts::Iterator::operator++() {
  const Record* record = reader_.next();
  has_ended_ = record == nullptr;
  if (has_ended_) return;
  const Place& place = record->place;
  entry_ = {{place.position.address, sites_.names_[place.file], place.position.line,
             sites_.names_[place.inlined]},
            record->costs};
}

void for_sites_of_both(const SiteCosts& a, const SiteCosts& b,
                       const std::function<void(const Site&, CostRow, CostRow)>& visit) {
  SiteCosts::Iterator in_a = a.begin();
  SiteCosts::Iterator in_b = b.begin();
  while (in_a != SiteCosts::end() || in_b != SiteCosts::end()) {
    const std::strong_ordering order = in_a == SiteCosts::end()   ? std::strong_ordering::greater
                                       : in_b == SiteCosts::end() ? std::strong_ordering::less
                                                                  : in_a->first <=> in_b->first;
    visit(order <= 0 ? in_a->first : in_b->first, order <= 0 ? in_a->second : CostRow(),
          order >= 0 ? in_b->second : CostRow());
    if (order <= 0) ++in_a;
    if (order >= 0) ++in_b;
  }
}

uint64_t* SiteSummer::sums_at(const Profile& profile, const Place& place) {
  if (const Records::SourceIds source{place.file, place.inlined};
      source != last_source_ || &profile != last_profile_) {
    const auto number_of = [&](NameId name) {
      return names_.try_emplace(profile.names[name], names_.size()).first->second;
    };
    its_numbers_ = {number_of(source.file), number_of(source.inlined)};
    last_source_ = source;
    last_profile_ = &profile;
  }
  if (2 * places_.size() >= slots_.size()) {
    slots_.assign(std::max<size_t>(64, 4 * places_.size()), 0);
    for (uint32_t i = 0; i < places_.size(); ++i) slot_of(places_[i]) = i + 1;
  }
  const Place own{
      {place.position.address, 0, place.position.line}, its_numbers_.file, its_numbers_.inlined};
  uint32_t& slot = slot_of(own);
  if (slot == 0) {
    places_.push_back(own);
    for (size_t e = 0; e < events_; ++e) sums_.push_back(0);
    slot = static_cast<uint32_t>(places_.size());
  }
  return &sums_[(slot - 1) * events_];
}

uint32_t& SiteSummer::slot_of(const Place& place) {
  constexpr uint64_t spread = 0x9E3779B97F4A7C15;
  const uint64_t key = place.position.address + (place.position.line << 24U) +
                       (uint64_t{place.file + place.inlined} << 44U);
  for (size_t at = key * spread >> 32U;; ++at) {
    uint32_t& slot = slots_[at & (slots_.size() - 1)];
    if (slot == 0 || places_[slot - 1] == place) return slot;
  }
}

SiteCosts SiteSummer::take(const SiteRule& rule, uint64_t start) {
  SiteCosts sites;
  sites.events_ = events_;
  std::vector<NameId> ranks(names_.size());
  for (const auto& [name, number] : names_) {
    ranks[number] = static_cast<NameId>(sites.names_.size());
    sites.names_.push_back(name);
  }
  for (Place& place : places_) {
    place.file = ranks[place.file];
    place.inlined = ranks[place.inlined];
    Position& at = place.position;
    if (!rule.lines) at.line = 0;
    if (rule.addresses != SiteRule::Addresses::all)
      at.address =
          rule.addresses == SiteRule::Addresses::offsets && at.line == 0 ? at.address - start : 0;
  }

  const auto key = [&](uint32_t index) {
    const Place& place = places_[index];
    return std::tie(place.position.address, place.file, place.position.line, place.inlined);
  };
  std::vector<uint32_t> order(places_.size());
  std::iota(order.begin(), order.end(), 0U);
  if (!std::ranges::is_sorted(order, {}, key)) std::ranges::sort(order, {}, key);
  Record record;
  for (auto it = order.begin(); it != order.end();) {
    record.place = places_[*it];
    uint64_t* sums = &sums_[*it * events_];
    for (++it; it != order.end() && places_[*it] == record.place; ++it) {
      for (size_t e = 0; e < events_; ++e) sums[e] += sums_[*it * events_ + e];
    }
    record.costs = {sums, events_};
    sites.records_.add(sites.range_, record);
  }

  names_.clear();
  last_profile_ = nullptr;
  places_.clear();
  sums_.clear();
  slots_.clear();
  return sites;
}

}  // namespace samegrind
