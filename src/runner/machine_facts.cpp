#include "runner/machine_facts.h"

#include <fmt/core.h>

#include "base/files.h"
#include "base/gzip.h"
#include "base/phrases.h"
#include "runner/own_code.h"
#include "runner/toolchain.h"

namespace samegrind {
namespace {

Strings notices_on(const Workshop& workshop, const PlannedProgram& planned, const Runs& runs) {
  const Program& program = *planned.program;
  const Observation& first = *runs[0]->observation;
  Strings notices;
  if (!first.is_own(program.executable) && !first.own_objects.empty()) {
    Strings names;
    for (const std::string& object : first.own_objects) names.push_back(shown_path(object));
    const bool lost = workshop.symbolizer.file(program.executable) != nullptr &&
                      !is_system_program(program.executable);
    notices.push_back(fmt::format("{}own code is {}",
                                  lost ? "Callgrind keeps nothing from before an exec; " : "",
                                  list_of(names, 3)));
  }
  if (first.static_executable && !program.pins.empty())
    notices.emplace_back("`pin` has no effect on a static executable");
  for (const std::string& object :
       planned.golden ? own_objects_of(runs) : std::set<std::string>()) {
    for (const std::string& problem : workshop.symbolizer.problems(object))
      notices.push_back(fmt::format("{}: {}", shown_path(object), problem));
  }
  return notices;
}

Digest code_of(Symbolizer& symbolizer, const Strings& objects) {
  Hasher hasher;
  for (const std::string& object : objects) {
    const ElfFile* file = symbolizer.file(object);
    for (const char* name : {".text", ".rodata", ".data"}) {
      if (const Section* section = file != nullptr ? file->section(name) : nullptr)
        hasher.add(section->bytes);
    }
  }
  return hasher.finish();
}

}  // namespace

std::string stored_profile_text(const std::string& path) {
  return path.ends_with(run_file::compressed) ? all_of(inflated(open_input(path)))
                                              : read_file(path);
}

std::vector<Profile> stored_profiles(const ResultsFolder& results, const Strings& paths) {
  std::vector<Profile> profiles;
  for (const std::string& path : paths)
    profiles.push_back(read_profile(stored_profile_text(results.path_of(path))).profile);
  return profiles;
}

Evidence evidence_of(const ResultsFolder& results, Locator locate) {
  Evidence evidence{.locate = std::move(locate)};
  evidence.profiles = [&](const Observation& run) {
    return stored_profiles(results, run.profiles);
  };
  evidence.printed = [&](const Observation& run, Stream stream) {
    const std::string folder = parent_folder(results.path_of(run.profiles[0]));
    return read_file(
        join_path(folder, stream == Stream::output ? run_file::output : run_file::errors),
        run_file::most_printed);
  };
  return evidence;
}

Evidence evidence_of(const Workshop& workshop) {
  return evidence_of(workshop.results, [&](std::string_view object, uint64_t address) {
    return workshop.symbolizer.locate(object, address);
  });
}

ProgramFacts facts_of(const Workshop& workshop, const PlannedProgram& planned, const Runs& runs,
                      const Probe* cpu) {
  ProgramFacts facts;
  if (runs.empty()) return facts;
  if (planned.golden) facts.toolchain = toolchain_of(workshop, planned, runs, cpu);
  facts.compiler = compiler_named_by(workshop.symbolizer, own_objects_of(runs));
  // A library that only some settings load is not to make this differ.
  facts.code =
      code_of(workshop.symbolizer, runs[0]->observation->is_own(planned.program->executable)
                                       ? Strings{planned.program->executable}
                                       : runs[0]->observation->own_objects);
  facts.notices = notices_on(workshop, planned, runs);
  return facts;
}

Origins origins_of(const Workshop& workshop, const Runs& runs) {
  std::set<Digest> seen;
  std::map<std::string, std::set<uint64_t>> addresses;
  for (const RunResult* run : runs) {
    if (run->files.empty() || !seen.insert(run->observation->own_costs).second) continue;
    const ObjectFilter is_own = [&](std::string_view o) { return run->observation->is_own(o); };
    const std::vector<Profile> profiles =
        stored_profiles(workshop.results, run->observation->profiles);
    const Tally tally = tally_of(profiles, TallyEvents::instructions, is_own);
    for (const auto& [key, function] : tally.functions) {
      for (const auto& [site, costs] : function.sites)
        addresses[std::string(key.object)].insert(site.address);
    }
  }
  Origins origins;
  for (const auto& [object, ran] : addresses) {
    std::map<Origin, std::vector<uint64_t>> by_origin;
    for (const uint64_t address : ran) {
      if (const auto origin = workshop.symbolizer.locate(object, address))
        by_origin[*origin].push_back(address);
    }
    origins[std::string(file_name(object))].assign(by_origin.begin(), by_origin.end());
  }
  return origins;
}

}  // namespace samegrind
