#include "matrix/durations.h"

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

void Durations::note(size_t program, const Ending& ending) {
  const std::lock_guard lock(mutex_);
  milliseconds_[plan_.programs()[program].program->id()] =
      static_cast<uint64_t>(ending.duration.count() * 1000);
}

void Durations::put_longest_first(std::vector<size_t>& positions) const {
  const std::lock_guard lock(mutex_);
  std::vector<uint64_t> lengths;
  for (const PlannedProgram& planned : plan_.programs()) {
    const uint64_t* known = find_value(milliseconds_, planned.program->id());
    lengths.push_back(known != nullptr ? *known : UINT64_MAX);
  }
  const auto length = [&](size_t position) {
    return lengths[plan_.run(plan_.first_run() + position).program];
  };
  std::stable_sort(positions.begin(), positions.end(),
                   [&](size_t a, size_t b) { return length(a) > length(b); });
}

void Durations::store() const {
  const std::lock_guard lock(mutex_);
  std::string text;
  for (const auto& [program, time] : milliseconds_) text += fmt::format("{} {}\n", time, program);
  cache_.add(key_, text);
}

}  // namespace samegrind
