#include "runs/identity.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "base/files.h"
#include "engine/forks.h"
#include "engine/libraries.h"
#include "engine/own_code.h"
#include "engine/valgrind/features.h"
#include "runs/results/suite_members.h"
#include "runs/trees/roots.h"
#include "symbols/elf_file.h"

namespace samegrind {
namespace {

constexpr std::string_view tool_prefix = "callgrind-";

void add_all(Hasher& hasher, const Strings& texts) {
  hasher.add(texts.size());
  for (const std::string& text : texts) hasher.add(text);
}

void add_levels(Hasher& hasher, const PlannedCase& planned) {
  for (const Check check : all_checks()) hasher.add(name_of(planned.policy.level_of(check)));
  hasher.add(uint64_t{planned.policy.strict});
  hasher.add(uint64_t{planned.golden});
}

/// The loader's own work follows its cache, and is in no total.
bool records_loader(const PlannedCase& planned) {
  return planned.golden && planned.program->golden_level() == GoldenLevel::process;
}

/// The environments in which the loader may find other libraries than in those before.
std::vector<Strings> loader_environments(const PlannedCase& planned) {
  std::set<Strings> distinct;
  for (Strings environment : *planned.environments) {
    std::erase_if(environment, [](const std::string& entry) {
      return !entry.starts_with("LD_LIBRARY_PATH=") && !entry.starts_with("LD_PRELOAD=");
    });
    distinct.insert(std::move(environment));
  }
  return {distinct.begin(), distinct.end()};
}

/// Stands for this build of samegrind.
std::string own_build() {
  const std::string self = "/proc/self/exe";
  const std::string id = ElfFile(self).build_id();
  return id.empty() ? to_hex(digest_of_file(self), 32) : id;
}

/// Stands for as much of this machine's processor as shows in such a run.
std::string processor_identity(const Program& program, const Setting& setting) {
  static const std::string whole = processor_features();
  static const std::string presented = features_that_valgrind_reads();
  const auto has = [&](const char* option) {
    return std::ranges::any_of(program.profiler_args,
                               [&](const std::string& arg) { return arg.starts_with(option); });
  };
  // The simulation takes the sizes that it is not told from the host.
  if ((has("--cache") || has("--simulate")) && !(has("--I1=") && has("--D1=") && has("--LL=")))
    return whole;
  return setting.cpu.empty() ? presented : "";
}

/// Each program inherits them, and may size its work by one.
std::string resource_limits() {
  std::string text;
  for (const auto resource :
       {RLIMIT_NOFILE, RLIMIT_STACK, RLIMIT_AS, RLIMIT_DATA, RLIMIT_NPROC, RLIMIT_MEMLOCK}) {
    rlimit limit{};
    getrlimit(resource, &limit);
    text += fmt::format("{} {} ", limit.rlim_cur, limit.rlim_max);
  }
  return text;
}

/// The same files under other paths.
RunInputs renamed(RunInputs inputs, const std::string& from, const std::string& to) {
  for (FileDigests* files : {&inputs.objects, &inputs.others, &inputs.opened}) {
    for (const auto& [given, state] : std::exchange(*files, {})) {
      const bool leaves =
          from != "." && is_within(given, from) && !is_within(normal_path(given), from);
      const std::string path = leaves ? normal_path(given) : given;
      (*files)[is_within(path, from) ? to + path.substr(from.size()) : path] = state;
    }
  }
  return inputs;
}

}  // namespace

RunIdentity::RunIdentity(const Plan& plan, std::string root, const Profiler& profiler,
                         Executor& executor)
    : plan_(plan), root_(std::move(root)), profiler_(profiler), cases_(plan.cases().size()) {
  const Strings machine = {own_build(),
                           profiler.path,
                           profiler.version,
                           profiler.why_no_tracer,
                           std::to_string(root_.size()),
                           resource_limits()};
  std::map<std::tuple<std::string, std::string, bool>, ForkPoint> fork_points;
  // Cases with the same files and environments load the same.
  std::map<std::tuple<Strings, std::string, const void*>, Strings> libraries;
  for (size_t i = 0; i < cases_.size(); ++i) {
    if (plan.cells_of(i) == 0) continue;
    const PlannedCase& planned = plan.cases()[i];
    const Program& program = *planned.program;
    Hasher job;
    add_all(job, machine);
    add_rootless(job, {identity_of(*planned.subject, IdentityOn::this_machine)});
    job.add(planned.engine == EngineName::counter ? files_.digest(profiler.counter) : Digest{});
    job.add(uint64_t{planned.estimates_time});
    const auto [point, is_first] =
        fork_points.try_emplace({program.executable, planned.subject->id.source, planned.may_fork});
    if (const ElfFile* file =
            is_first && planned.may_fork ? executor.symbolizer().file(program.executable) : nullptr)
      point->second = fork_point_in(*file, *planned.subject);
    job.add(static_cast<uint64_t>(point->second));
    Strings paths = files_named_by(program);
    // A link may have moved, or a new library may stand before the old one, which is still there.
    const auto [linked, is_new] =
        libraries.try_emplace({paths, program.cwd, planned.environments.get()});
    for (const Strings& environment :
         is_new ? loader_environments(planned) : std::vector<Strings>()) {
      for (const std::string& library : linked_libraries(program, environment, executor))
        linked->second.push_back(real_path(library));
    }
    add_rootless(job, linked->second);

    Hasher checks;
    checks.add(root_);
    add_levels(checks, planned);
    Job run(*planned.subject, profiler);
    run.library_debug = library_debug_for(planned.policy);
    for (const ServedFile& file : executor.served_for(run)) checks.add(file.path);
    cases_[i] = {job.finish(), checks.finish(), point->second};

    paths.insert(paths.end(), {program.stdin_path, profiler.path});
    if (records_loader(planned)) paths.emplace_back(loader_cache_path);
    for (const std::string& path : paths) {
      if (is_file(path)) cases_[i].named[path] = files_.digest(path);
    }
    // Under the names that a profile gives them, in case the first run already replaces one.
    for (const std::string& path : paths) {
      if (is_file(path) && access(path.c_str(), X_OK) == 0) files_.digest(real_path(path));
    }
    for (const std::string& path : program.own) {
      if (is_file(path)) files_.digest(real_path(path));
    }
  }
}

void RunIdentity::add_rootless(Hasher& hasher, const Strings& texts) const {
  hasher.add(texts.size());
  for (const std::string& text : texts) hasher.add(replace_all(text, root_, "\x01"));
}

Digest RunIdentity::key_of_job(const PlannedRun& run) const {
  const Setting& setting = plan_.settings()[run.setting];
  Hasher hasher;
  hasher.add(cases_[run.subject].job);
  add_rootless(hasher, {identity_of(setting, IdentityOn::this_machine)});
  add_rootless(hasher, plan_.environment_of(run));
  add_all(hasher, {processor_identity(*plan_.cases()[run.subject].program, setting),
                   std::to_string(run.repeat), name_of(run.further)});
  return hasher.finish();
}

Digest RunIdentity::key_of_checked(const PlannedRun& run) const {
  Hasher hasher;
  hasher.add(key_of_job(run));
  hasher.add(cases_[run.subject].checks);
  // The layout moves when the suite grows, which matters only where it can fail a run.
  const Policy& policy = plan_.cases()[run.subject].policy;
  if (std::max(policy.level_of(Check::contiguity), policy.level_of(Check::dump_order)) ==
      Level::error)
    hasher.add(plan_.layout_of(run));
  return hasher.finish();
}

RunInputs RunIdentity::inputs_of(size_t subject, const RunFiles& files,
                                 const std::string& results) {
  files_.require_unchanged(profiler_.path);
  files_.require_unchanged(plan_.cases()[subject].program->executable);
  if (records_loader(plan_.cases()[subject])) files_.require_unchanged(loader_cache_path);
  RunInputs inputs{.others = cases_[subject].named, .opened = files_.opened_in(files.used)};
  std::erase_if(inputs.opened, [&](const auto& file) {
    return file.first == loader_cache_path || file.first.starts_with(results + "/runs/");
  });
  // It had to do without the tracer, so it may have read anything.
  if (!files.used.was_watched) inputs.opened[unwatched_input] = digest_of(unwatched_input);
  for (const std::string& object : objects_in(files.before_exec))
    inputs.others[object] = files_.digest(object);
  for (const std::string& object : files.objects) {
    files_.require_unchanged(object);
    inputs.objects[object] = files_.digest(object);
    for (const std::string& link : links_to(object)) inputs.others[link] = files_.digest(link);
    // The command may be a mere script. The tool lies beside the library that it preloads.
    constexpr std::string_view preloaded = "vgpreload_core-";
    const std::string_view name = file_name(object);
    if (!name.starts_with(preloaded)) continue;
    const std::string_view platform =
        name.substr(preloaded.size(), name.rfind('.') - preloaded.size());
    const std::string folder = parent_folder(object);
    std::string tool = fmt::format("{}/{}{}", folder, tool_prefix, platform);
    // As in Valgrind's build tree, under `vg-in-place`.
    if (!is_file(tool))
      tool = fmt::format("{}/callgrind/{}{}", parent_folder(folder), tool_prefix, platform);
    inputs.others[tool] = files_.digest(tool);
    files_.require_unchanged(tool);
  }
  return inputs;
}

Strings RunIdentity::links_to(const std::string& library) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = links_.try_emplace(library);
  if (!is_new || !library.starts_with('/')) return known->second;
  const std::string_view name = file_name(library);
  const std::string_view stem = name.substr(0, name.find_first_of(".-"));
  const std::string folder = parent_folder(library);
  for (const std::string& other : list_folder(folder)) {
    const std::string path = join_path(folder, other);
    if (other != name && other.starts_with(stem) && real_path(path) == library)
      known->second.push_back(path);
  }
  return known->second;
}

std::optional<Digest> RunIdentity::loaded_bytes(const std::string& path) {
  if (!is_within(path, root_)) return std::nullopt;
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = loaded_.try_emplace(path + to_hex(files_.state_of(path), 32));
  if (is_new) known->second = loaded_digest(path, root_);
  return known->second;
}

RunInputs RunIdentity::portable(const RunInputs& inputs) {
  RunInputs copy = inputs;
  for (FileDigests* files : {&copy.objects, &copy.others, &copy.opened}) {
    for (auto& [path, state] : *files) {
      if (files != &copy.opened || state == files_.state_of(path))
        state = loaded_bytes(path).value_or(state);
    }
  }
  return renamed(std::move(copy), root_, ".");
}

RunInputs RunIdentity::located(const RunInputs& portable) const {
  return renamed(portable, ".", root_);
}

std::string RunIdentity::changed_file(const RunInputs& inputs, bool was_portable) {
  for (const FileDigests* files : {&inputs.objects, &inputs.others, &inputs.opened}) {
    for (const auto& [path, state] : *files) {
      std::optional<Digest> now = was_portable ? loaded_bytes(path) : std::nullopt;
      if (!now) now = files == &inputs.opened ? files_.state_of(path) : files_.digest(path);
      const bool is_lost_tool = is_profiler_tool(path) && state == Digest{};
      if (now != state || is_lost_tool) return path;
    }
  }
  return "";
}

bool is_profiler_tool(const std::string& path) {
  return file_name(path).starts_with(tool_prefix) && path.ends_with("-linux");
}

Digest key_of_runs(const PlannedCase& planned, const Samples& runs) {
  Hasher hasher;
  // `auto` leaves out fewer settings where totals are judged.
  if (planned.limits.empty() && std::ranges::any_of(runs, &Sample::is_left_out)) hasher.add("few");
  for (const Sample* run : runs) add_all(hasher, {run->folder, to_hex(run->key, 32)});
  return hasher.finish();
}

std::map<std::string, std::string> identity_of(const Plan& plan, const Selection& selection) {
  const Suite& suite = plan.suite();
  std::map<std::string, Hasher> parts;
  for (const PlannedCase& planned : plan.cases()) {
    parts["programs"].add(identity_of(*planned.subject, IdentityOn::any_machine));
    add_levels(parts["levels of checks"], planned);
  }
  // Those that are not selected still shape each run's environment.
  for (const std::vector<Setting>* settings : {&plan.expanded().settings, &plan.settings()}) {
    for (const Setting& setting : *settings)
      parts["settings"].add(identity_of(setting, IdentityOn::any_machine));
  }
  Hasher& waivers = parts["waivers"];
  for (const Waiver& waiver : suite.waivers) waivers.add(identity_of(waiver));

  std::map<std::string, std::string> identity = identity_of(suite);
  if (!selection.baseline.empty()) identity["baseline"] = selection.baseline;
  identity["version of samegrind"] = SAMEGRIND_VERSION;
  identity["number of shards"] = std::to_string(selection.shard.value_or(Shard{}).count);
  for (const auto& [name, hasher] : parts) identity[name] = "#" + to_hex(hasher.finish(), 32);
  return identity;
}

}  // namespace samegrind
