#include "runs/durations.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/files.h"
#include "base/keys.h"

namespace samegrind {

Durations::Durations(const Plan& plan, Cache cache)
    : plan_(plan),
      cache_(plan.suite().path.empty() ? Cache() : std::move(cache)),
      key_(digest_of("the durations of " + real_path(plan.suite().path))) {
  const std::optional<Cached> known = cache_.find(key_);
  for (const std::string& line : split(known ? known->content : "", "\n")) {
    const size_t space = line.find(' ');
    milliseconds_[line.substr(space + 1)] = parse_number(line.substr(0, space)).value_or(0);
  }
}

void Durations::note(size_t subject, const Ending& ending) {
  const std::lock_guard lock(mutex_);
  milliseconds_[plan_.cases()[subject].subject->key()] =
      static_cast<uint64_t>(ending.duration.count() * 1000);
}

void Durations::put_longest_first(const std::vector<PlannedRun>& runs,
                                  std::vector<size_t>& order) const {
  const std::lock_guard lock(mutex_);
  std::vector<uint64_t> lengths;
  for (const PlannedCase& planned : plan_.cases()) {
    const uint64_t* known = find_value(milliseconds_, planned.subject->key());
    lengths.push_back(known != nullptr ? *known : UINT64_MAX);
  }
  std::ranges::stable_sort(order, [&](size_t a, size_t b) {
    return lengths[runs[a].subject] > lengths[runs[b].subject];
  });
}

void Durations::store() const {
  const std::lock_guard lock(mutex_);
  std::string text;
  for (const auto& [program, time] : milliseconds_) text += fmt::format("{} {}\n", time, program);
  cache_.add(key_, text);
}

}  // namespace samegrind
