#include "runner/analysis.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "base/files.h"
#include "base/gzip.h"
#include "checks/contiguity.h"
#include "model/function_names.h"
#include "runner/own_code.h"

namespace samegrind {
namespace {

uint64_t instructions_of(const Tally& tally) {
  uint64_t sum = 0;
  for (const auto& [key, function] : tally.functions) sum += function.self[0];
  return sum;
}

/// Whether a `cpuid` instruction stands at the address.
bool is_cpuid(const ElfFile& file, uint64_t address) {
  return std::any_of(file.sections().begin(), file.sections().end(), [&](const Section& section) {
    const uint64_t offset = address - section.addresses.start;
    return section.addresses.contains(address) && offset < section.bytes.size() &&
           section.bytes.substr(offset, 2) == "\x0f\xa2";
  });
}

bool asks_cpu(const Tally& tally, const ObjectFilter& is_own, Symbolizer& symbolizer) {
  for (const auto& [key, function] : tally.functions) {
    const ElfFile* file = is_own(key.object) ? symbolizer.file(key.object) : nullptr;
    if (file == nullptr) continue;
    const auto asks_glibc = [](const auto& call) {
      return contains(call.first.name, "__x86_get_cpu");
    };
    const auto asks_itself = [&](const auto& site) { return is_cpuid(*file, site.first.address); };
    if (std::any_of(function.calls.begin(), function.calls.end(), asks_glibc) ||
        std::any_of(function.sites.begin(), function.sites.end(), asks_itself))
      return true;
  }
  return false;
}

}  // namespace

RunAnalysis::RunAnalysis(const Workshop& workshop, size_t index, const Ending& ending)
    : workshop_(workshop),
      run_(workshop.plan.run(index)),
      planned_(workshop.plan.programs()[run_.program]),
      folder_(workshop.results.path_of(workshop.plan.folder_of(run_))),
      ending_(ending),
      is_own_([this](std::string_view object) { return seen_.is_own(object); }) {
  seen_.setting = workshop.plan.settings()[run_.setting].name;
  seen_.repeat = run_.repeat;
}

void RunAnalysis::parse() {
  CheckedRun run =
      check_collected(folder_, ending_, *planned_.program,
                      profiler_args(workshop_.plan.suite(), *planned_.program), workshop_.profiler);
  Collected& collected = run.collected;
  names_ = collected.names;
  const auto stored_as = [&](const std::string& name) {
    return join_path(workshop_.plan.folder_of(run_), name) +
           (workshop_.plan.suite().compress ? run_file::compressed : "");
  };
  for (const std::string& name : names_) seen_.profiles.push_back(stored_as(name));
  seen_.content = collected.content;
  seen_.layout = collected.layout;
  seen_.pid_lengths = collected.pid_lengths;
  seen_.output = run.output;
  seen_.errors = run.errors;
  for (Finding& finding : run.findings) {
    const std::string profile = finding.profile.empty() ? "" : stored_as(finding.profile);
    add({std::move(finding)}, profile);
  }
  usable_ = run.usable && !has_error(result_.findings);
  for (Reading& reading : collected.readings) profiles_.push_back(std::move(reading.profile));
}

void RunAnalysis::symbolize() {
  const std::set<std::string> objects = objects_in(profiles_);
  seen_.own_objects = own_objects(*planned_.program, objects, workshop_.symbolizer);
  if (RunIdentity* identity = workshop_.identity) {
    result_.key = identity->key_of(run_);
    result_.inputs = std::make_shared<const RunInputs>(identity->inputs_of(run_.program, objects));
  }
  if (!usable_) return;
  tally_ = tally_of(profiles_, TallyEvents::instructions, is_own_);
  own_ = restricted_to(tally_, is_own_);
  if (planned_.golden) sources_ = workshop_.symbolizer.sources_of(own_);
  if (planned_.policy.level_of(Check::attribution) == Level::off) return;
  for (size_t i = 0; i < profiles_.size(); ++i) {
    add(workshop_.symbolizer.check_attribution(profiles_[i],
                                               modification_time(join_path(folder_, names_[i])),
                                               is_own_, planned_.program->markers_required),
        seen_.profiles[i]);
  }
}

RunResult RunAnalysis::check() {
  result_.summary = {planned_.program->name, seen_.setting, seen_.repeat, seen_.profiles};
  result_.summary.folder = workshop_.plan.folder_of(run_);

  result_.was_killed = ending_.kind == Ending::Kind::signalled &&
                       (ending_.code == SIGKILL || ending_.code == SIGTERM ||
                        ending_.code == SIGINT || ending_.code == SIGHUP);
  if (usable_) judge();
  store_files();
  return std::move(result_);
}

void RunAnalysis::judge() {
  const Locator locate = [&](std::string_view object, uint64_t address) {
    return workshop_.symbolizer.locate(object, address);
  };
  for (size_t i = 0; i < profiles_.size(); ++i) {
    Findings splits = check_contiguity(profiles_[i], is_own_, locate);
    result_.summary.splits += splits.size();
    add(std::move(splits), seen_.profiles[i]);
  }
  observe();
  result_.summary.own_cost = instructions_of(own_);
  result_.summary.total_cost = instructions_of(tally_);
  result_.summary.threaded = seen_.threaded;
  if (planned_.golden) result_.golden = std::make_shared<const GoldenPart>(golden_part());
  result_.observation = seen_;
}

void RunAnalysis::add(Findings findings, const std::string& profile) {
  for (Finding& finding : findings) {
    finding.setting = seen_.setting;
    finding.repeat = seen_.repeat;
    finding.profile = profile;
  }
  append(result_.findings, with_levels(std::move(findings), planned_.policy));
}

void RunAnalysis::observe() {
  seen_.threaded =
      std::any_of(profiles_.begin(), profiles_.end(), std::mem_fn(&Profile::has_threads));
  for (const std::string& object : seen_.own_objects) {
    const ElfFile* file = workshop_.symbolizer.file(object);
    if (file != nullptr && file->is_static()) seen_.static_executable = true;
  }
  seen_.own_costs = digest_of_own(own_, Scope::own_costs);
  seen_.own_calls = digest_of_own(own_, Scope::own_calls);
}

void RunAnalysis::store_files() {
  for (const std::string& name : names_) {
    const std::string path = join_path(folder_, name);
    if (workshop_.plan.suite().compress) {
      write_scratch_file(path + run_file::compressed, gzipped(read_file(path)));
      remove_file(path);
    }
  }
  Strings names = {run_file::output, run_file::errors, run_file::log};
  for (const std::string& path : seen_.profiles) names.emplace_back(file_name(path));
  for (const std::string& name : names) {
    const std::string path = join_path(folder_, name);
    if (is_file(path)) result_.files[name] = digest_of_file(path);
  }
}

GoldenPart RunAnalysis::golden_part() const {
  const Program& program = *planned_.program;
  const GoldenOptions options = program.golden.value_or(GoldenOptions{});
  GoldenPart part{
      take_snapshot({tally_, is_own_, sources_, options, seen_.threaded, program.threads}),
      {},
      compilers_of(sources_),
      unrecorded_code(own_, sources_),
      options.level != GoldenLevel::shape && asks_cpu(tally_, is_own_, workshop_.symbolizer)};
  for (const auto& [key, sources] : sources_) {
    if (sources.empty()) continue;
    const SourceLine& declared = sources[0]->declaration;
    const std::string name(without_clone_suffix(key.name));
    for (const std::string& candidate :
         {name, fmt::format("{} ({})", name, file_name(declared.file))}) {
      if (part.snapshot.functions.contains(candidate))
        part.declarations.emplace(candidate, SourceLine{shown_path(declared.file), declared.line});
    }
  }
  return part;
}

}  // namespace samegrind
