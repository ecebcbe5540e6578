#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/lists.h"
#include "base/phrases.h"
#include "cli/commands/common.h"
#include "engine/own_code.h"
#include "judge/difference/profiles.h"
#include "profile/limits.h"
#include "profile/profile_file.h"
#include "suite/values.h"

namespace samegrind {
namespace {

void require_dense_costs(const std::string& path, const Profile& profile) {
  size_t costs = 0;
  size_t bytes = 0;
  for (const Part& part : profile.parts) {
    costs += part.records.count() * part.events.size();
    bytes += part.records.size();
  }
  if (costs > limit::sparse_costs && costs > 8 * bytes)
    throw input_error(
        fmt::format("{}: its lines leave out most of their {} costs, which would take too much "
                    "memory to compare; record fewer events",
                    input_name(path), with_commas(costs)));
}

void require_match(const std::string& pattern, const std::array<Profile, 2>& profiles) {
  for (const Profile& profile : profiles) {
    for (const std::string& object : objects_of(profile)) {
      if (own_entry_matches(pattern, object)) return;
    }
  }
  throw input_error("--own-object " + in_quotes(pattern) + " matches no object of either profile");
}

}  // namespace

ExitStatus diff_command(const Options& options) {
  const Strings& paths = options.arguments;
  if (paths.size() != 2)
    throw input_error("diff needs two profiles, but got " + std::to_string(paths.size()));
  if (paths[0] == "-" && paths[1] == "-") throw input_error("standard input can be read only once");
  DiffRules rules{.event = options.event, .own_only = options.own || !options.own_objects.empty()};
  for (const std::string& text : options.tolerances) {
    const Tolerance one = read_tolerance({Yaml::Kind::scalar, "--tolerance", text});
    const Tolerance other = rules.tolerance.value_or(Tolerance{});
    rules.tolerance = {std::max(one.count, other.count), std::max(one.percent, other.percent)};
  }
  rules.own_objects = options.own_objects;
  bool different = false;
  with_threads(jobs_of(options), [&] {
    std::array<Strings, 2> doubts;
    std::array<Profile, 2> profiles;
    for_each_index(2, [&](size_t side) {
      profiles.at(side) = read_sound_profile(paths[side], doubts.at(side));
      require_dense_costs(paths[side], profiles.at(side));
    });
    for (const std::string& pattern : options.own_objects) require_match(pattern, profiles);
    ProfileDiff diff(std::move(profiles), {input_name(paths[0]), input_name(paths[1])}, rules);
    diff.notices += doubts[0] + doubts[1];
    print_result(options, diff, {.all = options.all});
    different = diff.likeness == Likeness::different;
  });
  return different ? ExitStatus::failed : ExitStatus::passed;
}

}  // namespace samegrind
