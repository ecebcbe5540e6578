#include "matrix/identity.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "base/files.h"
#include "measure/libraries.h"
#include "measure/own_code.h"
#include "store/suite_members.h"
#include "symbols/elf_file.h"
#include "valgrind/features.h"

namespace samegrind {
namespace {

constexpr std::string_view tool_prefix = "callgrind-";

void add_all(Hasher& hasher, const Strings& texts) {
  hasher.add(texts.size());
  for (const std::string& text : texts) hasher.add(text);
}

void add_levels(Hasher& hasher, const PlannedProgram& planned) {
  for (const Check check : all_checks()) hasher.add(name_of(planned.policy.level_of(check)));
  hasher.add(uint64_t{planned.policy.strict});
  hasher.add(uint64_t{planned.golden});
}

/// The loader's own work follows its cache, and is in no total.
bool records_loader(const PlannedProgram& planned) {
  return planned.golden && planned.program->golden_level() == GoldenLevel::process;
}

/// The environments in which the loader may find other libraries than in those before.
std::vector<Strings> loader_environments(const PlannedProgram& planned) {
  std::set<Strings> distinct;
  for (Strings environment : planned.environments) {
    std::erase_if(environment, [](const std::string& entry) {
      return !entry.starts_with("LD_LIBRARY_PATH=") && !entry.starts_with("LD_PRELOAD=");
    });
    distinct.insert(std::move(environment));
  }
  return {distinct.begin(), distinct.end()};
}

}  // namespace

RunIdentity::RunIdentity(const Plan& plan, const Profiler& profiler, Executor& executor)
    : plan_(plan), profiler_(profiler), keys_(plan.programs().size()), named_(keys_.size()) {
  const Strings machine = {own_build(), profiler.path, profiler.version, profiler.why_no_tracer};
  // The units of one program load the same.
  std::map<std::string, Strings> libraries;
  for (size_t i = 0; i < keys_.size(); ++i) {
    if (plan.cells_of(i) == 0) continue;
    const PlannedProgram& planned = plan.programs()[i];
    const Program& program = *planned.program;
    Hasher hasher;
    add_all(hasher, machine);
    hasher.add(identity_of(program, IdentityOn::this_machine));
    add_levels(hasher, planned);
    // A link may have moved, or a new library may stand before the old one, which is still there.
    const auto [linked, is_new] = libraries.try_emplace(program.name);
    for (const Strings& environment :
         is_new ? loader_environments(planned) : std::vector<Strings>()) {
      for (const std::string& library : linked_libraries(program, environment, executor))
        linked->second.push_back(real_path(library));
    }
    add_all(hasher, linked->second);
    RunDescription run(program, profiler);
    run.library_debug = library_debug_for(planned.policy);
    for (const ServedFile& file : executor.served_for(run)) hasher.add(file.path);
    keys_[i] = hasher.finish();

    Strings paths = files_named_by(program);
    paths.insert(paths.end(), {program.stdin_path, profiler.path});
    if (records_loader(planned)) paths.emplace_back(loader_cache_path);
    for (const std::string& path : paths) {
      if (is_file(path)) named_[i][path] = files_.digest(path);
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

Digest RunIdentity::key_of(const PlannedRun& run) const {
  Hasher hasher;
  hasher.add(keys_[run.program]);
  hasher.add(identity_of(plan_.settings()[run.setting], IdentityOn::this_machine));
  hasher.add(
      processor_identity(*plan_.programs()[run.program].program, plan_.settings()[run.setting]));
  // The layout moves when the suite grows, which matters only where it can fail a run.
  const Policy& policy = plan_.programs()[run.program].policy;
  if (std::max(policy.level_of(Check::contiguity), policy.level_of(Check::dump_order)) ==
      Level::error)
    hasher.add(plan_.layout_of(run));
  add_all(hasher, plan_.environment_of(run));
  return hasher.finish();
}

RunInputs RunIdentity::inputs_of(size_t program, const RunFiles& files,
                                 const std::string& results) {
  files_.require_unchanged(profiler_.path);
  files_.require_unchanged(plan_.programs()[program].program->executable);
  if (records_loader(plan_.programs()[program])) files_.require_unchanged(loader_cache_path);
  RunInputs inputs{.others = named_[program], .opened = files_.opened_in(files.used)};
  std::erase_if(inputs.opened, [&](const auto& file) {
    return file.first == loader_cache_path || file.first.starts_with(results + "/runs/");
  });
  // It had to do without the tracer, so it may have read anything.
  if (!files.used.was_watched) inputs.opened["unwatched"] = digest_of("unwatched");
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

bool RunIdentity::are_unchanged(const RunInputs& inputs) {
  const auto same = [&](const auto& file) {
    const bool is_lost_tool = is_profiler_tool(file.first) && file.second == Digest{};
    return !is_lost_tool && files_.digest(file.first) == file.second;
  };
  const auto is_as_found = [&](const auto& file) {
    return files_.state_of(file.first) == file.second;
  };
  return std::all_of(inputs.opened.begin(), inputs.opened.end(), is_as_found) &&
         std::all_of(inputs.objects.begin(), inputs.objects.end(), same) &&
         std::all_of(inputs.others.begin(), inputs.others.end(), same);
}

bool is_profiler_tool(const std::string& path) {
  return file_name(path).starts_with(tool_prefix) && path.ends_with("-linux");
}

Digest key_of_runs(const Measurements& runs) {
  Hasher hasher;
  for (const Measurement* run : runs) add_all(hasher, {run->folder, to_hex(run->key, 32)});
  return hasher.finish();
}

std::map<std::string, std::string> identity_of(const Plan& plan, const Selection& selection,
                                               const GoldenGates& gates) {
  const Suite& suite = plan.suite();
  std::map<std::string, Hasher> parts;
  for (size_t i = 0; i < plan.programs().size(); ++i) {
    parts["programs"].add(identity_of(*plan.programs()[i].program, IdentityOn::any_machine));
    add_levels(parts["levels of checks"], plan.programs()[i]);
    Hasher& golden = parts["golden files"];
    if (!gates[i] || (i > 0 && gates[i] == gates[i - 1])) continue;
    for (const auto& [path, file] : gates[i]->files().by_path)
      add_all(golden, {std::string(file_name(path)), file.text});
  }
  // Those that are not selected still shape each run's environment.
  for (const std::vector<Setting>* settings : {&suite.settings, &plan.settings()}) {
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

std::string own_build() {
  const std::string self = "/proc/self/exe";
  const std::string id = ElfFile(self).build_id();
  return id.empty() ? to_hex(digest_of_file(self), 32) : id;
}

std::string processor_identity(const Program& program, const Setting& setting) {
  static const std::string whole = processor_features();
  static const std::string presented = features_that_valgrind_reads();
  const auto has = [&](const char* option) {
    return std::any_of(program.profiler_args.begin(), program.profiler_args.end(),
                       [&](const std::string& arg) { return arg.starts_with(option); });
  };
  // The simulation takes the sizes that it is not told from the host.
  if ((has("--cache") || has("--simulate")) && !(has("--I1=") && has("--D1=") && has("--LL=")))
    return whole;
  return setting.cpu.empty() ? presented : "";
}

}  // namespace samegrind
