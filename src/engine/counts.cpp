#include "engine/counts.h"

#include <algorithm>

#include "engine/own_code.h"
#include "model/function_names.h"
#include "suite/harness/harness.h"

namespace samegrind {
namespace {

Digest digest_of_own(const Tally& own, bool with_costs) {
  Hasher hasher;
  for (const auto& [key, function] : own.functions)
    hasher.add(digest_of_function(key, function, {}, with_costs));
  return hasher.finish();
}

bool has_run_any(const Tally& tally, Source source, Strings names) {
  for (const std::string& name : entry_points_of(source)) names.push_back(name);
  return std::any_of(tally.functions.begin(), tally.functions.end(), [&](const auto& function) {
    return is_among(without_version(function.first.name), names);
  });
}

/// Repeats that agree prove nothing of these two: they may have begun within one second, and they
/// ran on one machine.
bool follows_clock_or_machine(const Program& program, const CaseId& id, const RunFiles& files) {
  const Harness* harness = harness_named(id.source);
  const bool asks_about_processors =
      harness != nullptr && harness->asks_about_processors
          ? has_run_any(files.tally, Source::cpu_count, {"GOMP_parallel", "__kmpc_fork_call"})
          : files.used.asks_about_processors;
  return (asks_about_processors && !program.pins.has(Source::cpu_count)) ||
         (!program.pins.has(Source::time) &&
          has_run_any(files.tally, Source::time,
                      {"time_syscall", "__gettimeofday_syscall", "__clock_gettime"}));
}

}  // namespace

void count_run(const Program& program, Symbolizer& symbolizer, RunFiles& files, Sample& sample) {
  sample.own = own_code_among(files.objects, program.executable, program.own,
                              [&](std::string_view o) { return symbolizer.is_program(o); });
  for (const std::string& object : sample.own.objects) {
    const ElfFile* file = symbolizer.file(object);
    if (file != nullptr && file->is_static()) sample.static_executable = true;
  }
  // The profiler's own line would lie in the header of an intrinsic.
  if (files.illegal && !files.illegal->object.empty()) {
    if (const auto place = symbolizer.locate(files.illegal->object, files.illegal->address))
      files.illegal->frame.source = place->source;
  }
  sample.threaded =
      std::any_of(files.profiles.begin(), files.profiles.end(), std::mem_fn(&Profile::has_threads));

  const ObjectFilter is_own = filter_of(sample.own);
  files.tally = tally_of(files.profiles, first_event(files.profiles), is_own);
  files.own_tally = restricted_to(files.tally, is_own);
  for (const auto& [key, function] : files.tally.functions) {
    sample.instructions += function.self[0];
    if (sample.case_id.is_test() && contains(key.name, "DeathTest::AssumeRole"))
      sample.has_death_test = true;
  }
  for (const auto& [key, function] : files.own_tally.functions)
    sample.own_instructions += function.self[0];
  sample.needs_pins =
      sample.has_free_threads() || follows_clock_or_machine(program, sample.case_id, files);
  sample.digests.own_costs = digest_of_own(files.own_tally, true);
  sample.digests.own_calls = digest_of_own(files.own_tally, false);
}

Digest digest_of_function(const FunctionKey& key, const FunctionTally& function,
                          const FunctionFilter& counts, bool with_costs) {
  Hasher hasher;
  const auto add_name = [&](const FunctionKey& named) {
    for (const std::string_view text : {named.name, file_name(named.object), file_name(named.file)})
      hasher.add(text);
  };
  add_name(key);
  for (const auto& [callee, call] : function.calls) {
    if (counts && !counts(callee)) continue;
    add_name(callee);
    hasher.add(call.count);
  }
  if (!with_costs) return hasher.finish();
  for (const auto& [site, costs] : function.sites) {
    for (const uint64_t number : {site.address, site.line, costs[0]}) hasher.add(number);
  }
  return hasher.finish();
}

}  // namespace samegrind
