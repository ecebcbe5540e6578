#include "checks/comparisons.h"

#include "support/sandbox.h"

namespace samegrind {
namespace {

/// Whether each finding is advisory, for repeats given as (process id lengths, content, own costs).
std::vector<bool> judged(const std::vector<std::tuple<const char*, uint64_t, uint64_t>>& repeats) {
  std::vector<Observation> runs;
  runs.reserve(repeats.size());
  Observations observations;
  for (const auto& [pids, content, own] : repeats) {
    runs.push_back(
        {.profiles = {"p"}, .pid_lengths = pids, .content = {content}, .own_costs = {own}});
    observations.push_back(&runs.back());
  }
  const Evidence none{.profiles = [](const Observation&) { return std::vector<Profile>(); }};
  std::vector<bool> advisory;
  for (const Finding& finding : check_determinism({}, observations, none))
    advisory.push_back(finding.advisory);
  return advisory;
}

TEST(Determinism, LongerProcessIdsExcuseLibraryCodeAlone) {
  EXPECT_THAT(judged({{"22", 1, 1}, {"33", 1, 1}}), IsEmpty());
  EXPECT_THAT(judged({{"22", 1, 1}, {"33", 2, 1}}), ElementsAre(true));
  EXPECT_THAT(judged({{"22", 1, 1}, {"33", 2, 2}}), ElementsAre(false));
  EXPECT_THAT(judged({{"22", 1, 1}, {"33", 2, 1}, {"33", 3, 1}}), ElementsAre(false));
}

}  // namespace
}  // namespace samegrind
