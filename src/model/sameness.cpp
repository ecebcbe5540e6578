#include "model/sameness.h"

#include <algorithm>

namespace samegrind {

SamenessRule sameness_rule(const Program& program, Across across, const Samples& runs) {
  // Another setting is meant to change libc, and a static executable's own code contains it.
  if (across == Across::settings && !runs.empty() && runs[0]->static_executable)
    return {Scope::nothing};
  const auto has_other_cpu = [&](const Sample* run) { return run->cpu != runs[0]->cpu; };
  if (across == Across::settings &&
      (program.dispatches || std::ranges::any_of(runs, has_other_cpu)))
    return {Scope::nothing};
  // A time slice counts libc's blocks too, so even a pinned schedule moves with libc's code, and
  // with the profiler.
  const auto has_other_libc = [&](const Sample* run) { return run->hwcaps != runs[0]->hwcaps; };
  const bool is_steady =
      !any_threaded(runs) || (!any_free_threads(runs) && across != Across::profilers &&
                              std::ranges::none_of(runs, has_other_libc));
  // A Go program holds its runtime and libraries, which hash such things as the number of a port.
  if (is_steady && (runs.empty() || runs[0]->case_id.source != "go"))
    return {across == Across::settings ? Scope::own_costs : Scope::process};
  if (across == Across::settings && !any_free_threads(runs) &&
      program.threads == ThreadPolicy::warn)
    return {Scope::nothing};
  // Another profiler has another schedule, whatever the program promises.
  if (across == Across::profilers) return {Scope::own_calls};
  return {program.threads == ThreadPolicy::cost ? Scope::own_costs : Scope::own_calls,
          program.threads == ThreadPolicy::warn};
}

Digest digest_in(const Sample& run, Scope scope) {
  if (scope == Scope::nothing) return {};
  if (scope == Scope::process) return run.digests.content;
  return scope == Scope::own_costs ? run.digests.own_costs : run.digests.own_calls;
}

Digest digest_in(const Sample& run, Stream stream) {
  return stream == Stream::output ? run.digests.output : run.digests.errors;
}

bool are_same(const Sample& a, const Sample& b, Scope scope) {
  return digest_in(a, scope) == digest_in(b, scope) && a.digests.output == b.digests.output &&
         a.digests.errors == b.digests.errors;
}

std::string_view excuse_for_libraries(const Sample& a, const Sample& b) {
  if (a.loader_cache != b.loader_cache)
    return "the loader's cache changed, as it does when a package is installed";
  if (a.has_death_test && &a != &b) return "GoogleTest drew another name for its death test's file";
  if (a.has_free_shell() && &a != &b)
    return "the children of a shell may have ended at other moments";
  return a.pid_lengths != b.pid_lengths ? "the process ids gained a digit" : "";
}

Digest digest_for_every_rule(const Sample& run, bool with_layout) {
  // A new digest must be added here, or this does not compile.
  const auto& [content, layout, own_costs, own_calls, output, errors] = run.digests;
  Hasher hasher;
  hasher.add(run.pid_lengths);
  hasher.add(run.loader_cache);
  for (const Digest& digest :
       {content, own_costs, own_calls, output, errors, with_layout ? layout : Digest{}})
    hasher.add(digest);
  return hasher.finish();
}

}  // namespace samegrind
