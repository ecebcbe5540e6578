// From a run's profiles to its counts, and to the digests that runs are compared by.
#include <algorithm>

#include "base/keys.h"
#include "engine/collect.h"
#include "engine/counter/requests.h"
#include "engine/own_code.h"
#include "engine/symbolizer.h"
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
  return std::ranges::any_of(tally.functions, [&](const auto& function) {
    return is_among(without_version(function.first.name), names);
  });
}

/// Not by the C library for itself, as its allocator does for a random key.
bool is_asked_for(const Tally& tally, Source source, const OwnCode& own) {
  const Strings names = entry_points_of(source);
  for (const auto& [caller, function] : tally.functions) {
    for (const auto& [callee, call] : function.calls) {
      if ((callee.object != caller.object ||
           (owner_of({.object = caller.object}, own) == Owner::own && caller.file != "???")) &&
          is_among(without_version(callee.name), names))
        return true;
    }
  }
  return false;
}

bool reads_cycle_counter(const Tally& own, Symbolizer& symbolizer) {
  for (const auto& [key, function] : own.functions) {
    const ElfFile* file = key.file != "???" ? symbolizer.file(key.object) : nullptr;
    for (const auto& [site, costs] : function.sites) {
      const std::string_view code = file != nullptr ? file->code_at(site.address) : "";
      if (starts_with_any(code, {"\x0f\x31", "\x0f\x01\xf9"})) return true;
    }
  }
  return false;
}

/// Those that have a hand in the run. Repeats that agree prove nothing of them: they may have begun
/// within one second or drawn the same lot, and they ran on one machine.
Sources sources_used(const Sample& sample, const RunFiles& files, Symbolizer& symbolizer) {
  const Harness* harness = harness_named(sample.case_id.source);
  const Tally before_exec = tally_of(files.before_exec, first_event(files.profiles),
                                     [](std::string_view) { return false; });
  Sources used;
  const auto add_if = [&](Source source, bool is_used) {
    if (is_used) used = used | Sources{source};
  };
  for (const Tally* tally : {&files.tally, &before_exec}) {
    add_if(Source::cpu_count,
           harness != nullptr && harness->asks_about_processors
               ? has_run_any(*tally, Source::cpu_count, {"GOMP_parallel", "__kmpc_fork_call"})
               : files.used.asks_about_processors);
    add_if(Source::time,
           has_run_any(*tally, Source::time,
                       {"time_syscall", "__gettimeofday_syscall", "__clock_gettime"}));
    for (const Source source : {Source::getrandom, Source::pid})
      add_if(source, is_asked_for(*tally, source, sample.own));
  }
  add_if(Source::time, reads_cycle_counter(files.own_tally, symbolizer));
  // A harness may read these for itself.
  add_if(Source::getrandom, harness == nullptr && (files.used.sought.contains("/dev/urandom") ||
                                                   files.used.sought.contains("/dev/random")));
  // Only the scheduler knows for how long a sleep holds up a run.
  for (const Profile& profile : files.profiles) {
    const Totals totals = totals_of(profile);
    const auto slept = std::ranges::find(totals.events, "sleepNs");
    add_if(Source::thread_schedule,
           slept != totals.events.end() &&
               totals.costs.at(static_cast<size_t>(slept - totals.events.begin())) > 0);
  }
  add_if(Source::thread_schedule,
         sample.threaded || std::ranges::any_of(files.before_exec, &Profile::has_threads));
  return used;
}

OwnCode own_code_of_run(const Program& program, const std::set<std::string>& objects,
                        Symbolizer& symbolizer) {
  const std::string* project = find_value(program.env, std::string(python_project_variable));
  if (project == nullptr)
    return own_code_among(objects, program.executable, program.own,
                          [&](std::string_view o) { return symbolizer.is_program(o); });
  // The interpreter is not, but the project's modules and extensions are.
  Strings entries = program.own;
  std::ranges::copy_if(objects, std::back_inserter(entries), [&](const std::string& object) {
    return object.starts_with(*project + "/") && !contains(object, PYTHON_LIBRARY) &&
           (is_python_source(object) || object.ends_with(".so"));
  });
  return own_code_among(objects, "", entries, [](std::string_view) { return false; });
}

}  // namespace

void count_run(const Program& program, Symbolizer& symbolizer, RunFiles& files, Sample& sample) {
  sample.own = own_code_of_run(program, files.objects, symbolizer);
  for (const std::string& object : sample.own.objects) {
    const ElfFile* file = symbolizer.file(object);
    if (file != nullptr && file->is_static()) sample.static_executable = true;
  }
  // The profiler's own line would lie in the header of an intrinsic.
  if (files.illegal && !files.illegal->object.empty()) {
    if (const auto place = symbolizer.locate(files.illegal->object, files.illegal->address))
      files.illegal->frame.source = place->source;
  }
  sample.threaded = std::ranges::any_of(files.profiles, &Profile::has_threads);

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
  sample.unpinned = sources_used(sample, files, symbolizer) - program.pins;
  sample.needs_pins = sample.has_free_threads() || !sample.unpinned.empty();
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
