#include "judge/shard_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/files.h"
#include "base/phrases.h"
#include "engine/collect.h"
#include "engine/own_code.h"
#include "judge/coverage.h"
#include "judge/golden/toolchain.h"
#include "model/function_names.h"
#include "runs/cases/cases.h"
#include "runs/identity.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"

namespace samegrind {
namespace {

/// Of the pins that do not hold, or only in part; empty if all do.
std::string on_pins(const PlannedCase& planned, bool is_static, const Profiler& profiler) {
  const Program& program = *planned.program;
  const Sources untraced = (program.pins & traceable_sources) - planned.traced_pins;
  const std::string& why = profiler.why_no_tracer;
  if (!untraced.empty() && is_static)
    return "`pin` has no effect on a static executable here: " + why;
  if (!untraced.empty())
    return "`pin` reaches only calls of libc's functions here, and not Go or raw system calls: " +
           why;
  if (!is_static || (program.pins & memory_sources).empty()) return "";
  return fmt::format("in a static executable, {} cannot be pinned",
                     list_of((program.pins & memory_sources).names()));
}

std::vector<CpuVariant> variants_in(const OwnCode& own, Symbolizer& symbolizer) {
  std::vector<CpuVariant> variants;
  std::set<std::string> families;
  for (const std::string& object : own.objects) {
    const Binary* binary = symbolizer.binary(object);
    if (binary == nullptr) continue;
    for (const SymbolTable::Function& function : binary->symbols().functions()) {
      const std::string name = demangle(function.names.front().name);
      if (is_platform(owner_of({name, object, "???"})) || is_cold_piece(name)) continue;
      variants.push_back(
          {name, std::string(file_name(object)), function.range.start, family_of(name)});
      if (names_processor(name, false)) families.insert(variants.back().family);
    }
  }
  std::erase_if(variants,
                [&](const CpuVariant& variant) { return !families.contains(variant.family); });
  return variants;
}

Strings notices_on(const PlannedCase& planned, const Samples& runs, const Profiler& profiler,
                   Symbolizer& symbolizer) {
  const Program& program = *planned.program;
  const Sample& first = *runs[0];
  Strings notices;
  if (owner_of({.object = program.executable}, first.own) != Owner::own &&
      !first.own.objects.empty() && std::ranges::none_of(first.own.objects, is_python_source)) {
    Strings names;
    for (const std::string& object : first.own.objects) names.push_back(shown_path(object));
    const bool lost = symbolizer.file(program.executable) != nullptr &&
                      !is_machine(owner_of({.object = program.executable}));
    notices.push_back(fmt::format(
        "{}own code is {}",
        lost ? "what it does before it calls exec only counts towards its totals; " : "",
        list_of(names, 3)));
  }
  if (first.static_executable && planned.subject->id.is_test() &&
      planned.subject->id.source != "go")
    notices.emplace_back(
        "a static executable cannot be given a fresh heap for each case, so other cases may move "
        "what its allocations cost");
  if (!program.has_cases() && !program.discovered && !planned.limits.empty() &&
      first.costs.at(0).name.empty() && !harnesses_of(program, symbolizer).empty())
    notices.emplace_back(
        "its total includes its test harness, all its cases and their set-up; `cases: auto` "
        "measures "
        "each case alone");
  if (std::string pins = on_pins(planned, first.static_executable, profiler); !pins.empty())
    notices.push_back(std::move(pins));
  for (const std::string& object : planned.golden ? own_code_of(runs).objects : Strings()) {
    for (const std::string& problem : symbolizer.problems(object))
      notices.push_back(fmt::format("{}: {}", shown_path(object), problem));
  }
  return notices;
}

Digest code_of(const Strings& objects, Symbolizer& symbolizer) {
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

Locator ToolchainGroup::locator() const {
  return [this](std::string_view object, uint64_t address) {
    std::optional<CodePlace> place;
    for (size_t i = 0; !place && i < locators.size(); ++i) place = locators[i](object, address);
    return place;
  };
}

Toolchain system_toolchain_of(const ShardRuns& shard) {
  Toolchain toolchain = shard.machine;
  toolchain.compilers = {shard.facts.compiler};
  std::set<const RunInputs*> seen;
  const auto add = [&](const auto& file) {
    toolchain.libraries[std::string(file_name(file.first))] = to_hex(file.second, 12);
  };
  for (const Sample* run : shard.runs) {
    if (!seen.insert(run->inputs.get()).second) continue;
    for (const auto& file : run->inputs->objects) {
      if (is_machine(owner_of({.object = file.first}))) add(file);
    }
    for (const auto& file : run->inputs->others) {
      if (is_profiler_tool(file.first)) add(file);
    }
  }
  return toolchain;
}

std::vector<ToolchainGroup> group_by_toolchain(
    const std::vector<ShardRuns>& shards,
    const std::function<Toolchain(const ShardRuns&)>& toolchain_of) {
  std::vector<ToolchainGroup> groups;
  for (const ShardRuns& shard : shards) {
    if (shard.runs.empty()) continue;
    const Toolchain toolchain = toolchain_of(shard);
    auto group = std::ranges::find_if(groups, [&](const ToolchainGroup& known) {
      return contradictions(known.toolchain, toolchain).empty();
    });
    if (group == groups.end()) group = groups.emplace(groups.end());
    group->toolchain.complete_from(toolchain);
    group->shards.push_back(shard.name);
    group->runs.insert(group->runs.end(), shard.runs.begin(), shard.runs.end());
    group->locators.push_back(shard.locate);
  }
  return groups;
}

CaseFacts facts_of(const ExpandedSuite& suite, const PlannedCase& planned, const Samples& runs,
                   const Profiler& profiler, const Probe* cpu, Symbolizer& symbolizer) {
  const Program& program = *planned.program;
  CaseFacts facts;
  if (runs.empty()) return facts;
  // A model that `auto` adds must not make a golden file from before look like another toolchain's.
  Samples usual = runs;
  if (!runs[0]->is_optional) std::erase_if(usual, std::mem_fn(&Sample::is_optional));
  if (planned.golden)
    facts.toolchain = golden_toolchain_of(*planned.subject, usual, planned.environments->front(),
                                          profiler, cpu, symbolizer);
  const auto is_named_model = [](const Setting& setting) {
    return !setting.cpu.empty() && !setting.is_optional;
  };
  if (usual.size() < runs.size() || std::ranges::any_of(suite.settings, is_named_model))
    facts.variants = variants_in(own_code_of(runs), symbolizer);
  facts.compiler = compilers_text(compilers_named_by(own_code_of(runs), symbolizer));
  // A library that only some settings load is not to make this differ.
  const OwnCode& own = runs[0]->own;
  facts.code = code_of(owner_of({.object = program.executable}, own) == Owner::own
                           ? Strings{program.executable}
                           : own.objects,
                       symbolizer);
  add_notes(facts.notes, notices_on(planned, runs, profiler, symbolizer));
  add_notes(facts.notes, unjudged_objects_of(suite.written, program, runs));
  return facts;
}

AddressPlaces places_of(const Samples& runs, Symbolizer& symbolizer) {
  std::set<Digest> seen;
  std::map<std::string, std::set<uint64_t>> addresses;
  for (const Sample* run : runs) {
    if (run->files.empty() || !seen.insert(run->digests.own_costs).second) continue;
    const std::vector<Profile> profiles = stored_profiles(*run);
    const Tally tally = tally_of(profiles, first_event(profiles), filter_of(run->own));
    for (const auto& [key, function] : tally.functions) {
      for (const auto& [site, costs] : function.sites)
        addresses[std::string(key.object)].insert(site.address);
    }
  }
  AddressPlaces places;
  for (const auto& [object, ran] : addresses) {
    std::map<CodePlace, std::vector<uint64_t>> by_place;
    for (const uint64_t address : ran) {
      if (const auto place = symbolizer.locate(object, address))
        by_place[*place].push_back(address);
    }
    places[std::string(file_name(object))].assign(by_place.begin(), by_place.end());
  }
  return places;
}

}  // namespace samegrind
