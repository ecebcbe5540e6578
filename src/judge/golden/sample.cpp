
#include <fmt/format.h>

#include <algorithm>

#include "base/files.h"
#include "engine/own_code.h"
#include "judge/golden/file.h"
#include "judge/golden/snapshot.h"
#include "model/function_names.h"

namespace samegrind {
namespace {

/// An initialiser has no declaration of its own, so this is its most expensive line.
SourceLine place_of_initialisers(const Tally& own) {
  SourceLine place;
  uint64_t most = 0;
  for (const auto& [key, function] : own.functions) {
    if (!is_static_initialiser(key.name)) continue;
    for (const auto& [site, costs] : function.sites) {
      if (site.line == 0 || costs[0] <= most ||
          owner_of({.file = site.file}) == Owner::standard_library)
        continue;
      most = costs[0];
      place = {shown_path(normal_path(site.file)), site.line};
    }
  }
  return place;
}

/// Own costs then follow the processor that the profiler presents.
bool own_code_asks_cpu(const Tally& tally, const OwnCode& own, Symbolizer& symbolizer) {
  for (const auto& [key, function] : tally.functions) {
    const ElfFile* file =
        owner_of({.object = key.object}, own) == Owner::own ? symbolizer.file(key.object) : nullptr;
    if (file == nullptr) continue;
    const auto asks_glibc = [](const auto& call) {
      return contains(call.first.name, "__x86_get_cpu");
    };
    if (std::ranges::any_of(function.calls, asks_glibc)) return true;
    for (const auto& [site, costs] : function.sites) {
      if (file->code_at(site.address).starts_with("\x0f\xa2")) return true;
    }
  }
  return false;
}

}  // namespace

GoldenSample golden_sample_of(const Program& program, const Sample& run, const RunFiles& files,
                              Symbolizer& symbolizer) {
  const GoldenOptions options = program.golden.value_or(GoldenOptions{});
  const FunctionSources sources = symbolizer.sources_of(files.own_tally);
  if (options.level == GoldenLevel::total) return {.compilers = compilers_of(sources)};
  GoldenSample sample{
      take_snapshot({files.tally, filter_of(run.own), sources, options, run.has_free_threads(),
                     program.threads}),
      {},
      compilers_of(sources),
      unrecorded_code(files.own_tally, sources, files.profiles.size()),
      options.level != GoldenLevel::shape && own_code_asks_cpu(files.tally, run.own, symbolizer)};
  // The command may be only a wrapper.
  for (const std::string& object : run.own.objects) {
    const Binary* binary =
        is_machine(owner_of({.object = object})) ? nullptr : symbolizer.binary(object);
    if (binary != nullptr && binary->info().image() != nullptr) sample.has_debug_information = true;
  }
  if (sample.snapshot.functions.contains(initialisers_entry))
    sample.declarations[initialisers_entry] = place_of_initialisers(files.own_tally);
  for (const auto& [key, symbols] : sources) {
    if (symbols.empty()) continue;
    const SourceLine& declared = symbols[0]->declaration;
    const std::string name(without_clone_suffix(key.name));
    for (const std::string& candidate :
         {name, fmt::format("{} ({})", name, file_name(declared.file))}) {
      if (sample.snapshot.functions.contains(candidate))
        sample.declarations.emplace(candidate,
                                    SourceLine{shown_path(declared.file), declared.line});
    }
  }
  return sample;
}

}  // namespace samegrind
