// What each instruction of one function cost, summed over all its blocks.
#pragma once

#include <functional>
#include <map>
#include <string_view>
#include <utility>

#include "profile/profile.h"

namespace samegrind {

struct Site {
  uint64_t address = 0;
  std::string_view file;
  uint64_t line = 0;
  std::string_view inlined;
  auto operator<=>(const Site&) const = default;
};

/// What tells two sites apart.
struct SiteRule {
  enum class Addresses {
    all,
    /// Only where there is no line, and from the function's first.
    offsets,
    none,
  };
  bool lines = true;
  Addresses addresses = Addresses::all;
};

/// In the order of the sites. They are packed, since a large program has millions.
class SiteCosts {
 public:
  using Entry = std::pair<Site, CostRow>;

  /// An entry's costs are valid until the next step.
  class Iterator {
   public:
    explicit Iterator(const SiteCosts& sites)
        : sites_(sites), reader_(sites.records_.read(sites.range_, sites.events_)) {
      ++*this;
    }
    const Entry& operator*() const { return entry_; }
    const Entry* operator->() const { return &entry_; }
    void operator++();
    bool operator==(std::default_sentinel_t /*end*/) const { return has_ended_; }

   private:
    const SiteCosts& sites_;
    Records::Reader reader_;
    Entry entry_;
    bool has_ended_ = false;
  };

  [[nodiscard]] Iterator begin() const { return Iterator(*this); }
  static std::default_sentinel_t end() { return {}; }
  [[nodiscard]] bool empty() const { return range_.empty(); }
  bool operator==(const SiteCosts& other) const {
    return records_ == other.records_ && names_ == other.names_;
  }

 private:
  friend class SiteSummer;

  /// Sorted. The records' names are indexes into this.
  std::vector<std::string_view> names_;
  Records records_;
  RecordRange range_;
  size_t events_ = 0;
};

/// Gives `visit` each site of either side, in order, with no costs for a side that lacks it.
void for_sites_of_both(const SiteCosts& a, const SiteCosts& b,
                       const std::function<void(const Site&, CostRow, CostRow)>& visit);

/// Sums the costs of one function after another.
class SiteSummer {
 public:
  explicit SiteSummer(size_t events) : events_(events) {}

  /// The sums so far, to which the caller adds. They are valid until the next call.
  uint64_t* sums_at(const Profile& profile, const Place& place);
  /// Ends the function. Offsets count from `start`.
  SiteCosts take(const SiteRule& rule, uint64_t start);

 private:
  uint32_t& slot_of(const Place& place);

  size_t events_;
  /// The function's own numbers for names, which may come from several profiles.
  std::map<std::string_view, NameId> names_;
  const Profile* last_profile_ = nullptr;
  Records::SourceIds last_source_;
  Records::SourceIds its_numbers_;
  std::vector<Place> places_;
  std::vector<uint64_t> sums_;
  /// An open hash table of the places' indexes, each plus one.
  std::vector<uint32_t> slots_;
};

}  // namespace samegrind
