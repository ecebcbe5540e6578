#include "golden/sample.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/files.h"
#include "golden/snapshot.h"
#include "measure/own_code.h"
#include "model/function_names.h"

namespace samegrind {
namespace {

/// Whether a `cpuid` instruction stands at the address.
bool is_cpuid(const ElfFile& file, uint64_t address) {
  return std::any_of(file.sections().begin(), file.sections().end(), [&](const Section& section) {
    const uint64_t offset = address - section.addresses.start;
    return section.addresses.contains(address) && offset < section.bytes.size() &&
           section.bytes.substr(offset, 2) == "\x0f\xa2";
  });
}

bool asks_cpu(const Tally& tally, const OwnCode& own, Symbolizer& symbolizer) {
  for (const auto& [key, function] : tally.functions) {
    const ElfFile* file = own.has(key.object) ? symbolizer.file(key.object) : nullptr;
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

GoldenSample golden_sample_of(const Program& program, const Measurement& run, const RunFiles& files,
                              Symbolizer& symbolizer) {
  const GoldenOptions options = program.golden.value_or(GoldenOptions{});
  const FunctionSources sources = symbolizer.sources_of(files.own_tally);
  GoldenSample sample{
      take_snapshot(
          {files.tally, filter_of(run.own), sources, options, run.threaded, program.threads}),
      {},
      compilers_of(sources),
      unrecorded_code(files.own_tally, sources),
      options.level != GoldenLevel::shape && asks_cpu(files.tally, run.own, symbolizer)};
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
