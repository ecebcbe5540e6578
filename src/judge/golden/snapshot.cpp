#include "judge/golden/snapshot.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/escape.h"
#include "base/files.h"
#include "base/keys.h"
#include "engine/own_code.h"
#include "judge/golden/file.h"
#include "model/function_names.h"
#include "model/toolchain.h"

namespace samegrind {
namespace {

void add_inlines(const FunctionSource& source, GoldenFunction& function) {
  for (const InlineChain& chain : source.chains) {
    Strings path;
    for (const InlinedFunction& call : chain) {
      // These change with the toolchain and with `_FORTIFY_SOURCE`.
      if (call.file.empty() || owner_of({.file = call.file}) == Owner::standard_library ||
          is_static_initialiser(call.name))
        continue;
      path.push_back(printable(
          fmt::format("{} ({})", without_template_arguments(call.name), file_name(call.file))));
      function.inlines.insert(path);
    }
  }
}

/// Callgrind takes a jump between the pieces of one function for a call.
bool is_jump_between_pieces(std::string_view caller, std::string_view callee) {
  if (caller == callee || without_clone_suffix(caller) != without_clone_suffix(callee))
    return false;
  return is_cold_piece(callee) || is_cold_piece(caller) || is_split_piece(callee);
}

class SnapshotBuilder {
 public:
  explicit SnapshotBuilder(const SnapshotInput& input) : in_(input) { choose_names(); }

  Snapshot build() {
    const bool steady = !in_.threaded;
    const GoldenLevel level = in_.options.level;
    const bool costs = level >= GoldenLevel::cost && (steady || in_.threads == ThreadPolicy::cost);
    Snapshot snapshot;
    for (const auto& [key, tally] : in_.tally.functions) {
      const std::string* name = find_value(names_, key);
      const bool is_foreign =
          !in_.is_own(key.object) ||
          ((name == nullptr || is_static_initialiser(key.name)) && sources_of(key).empty());
      if (level == GoldenLevel::process && steady && is_foreign) {
        const std::string_view shown = is_unnamed(key.name) ? "(unnamed)" : key.name;
        snapshot.library[printable(fmt::format("{} {}", file_name(key.object), shown))] +=
            tally.self[0];
      }
      if (costs && in_.options.functions.empty() && is_from_system_header(key)) {
        std::optional<uint64_t>& cost = snapshot.functions[system_headers_entry].cost;
        cost = cost.value_or(0) + tally.self[0];
      }
      if (name == nullptr || !is_selected(*name)) continue;
      GoldenFunction& function = snapshot.functions[*name];
      if (costs) function.cost = function.cost.value_or(0) + tally.self[0];
      add_calls(key, tally, function);
      for (const FunctionSource* source : sources_of(key)) add_inlines(*source, function);
    }
    // Whether a file that only includes <iostream> has an initialiser is up to the compiler.
    const auto initialisers = snapshot.functions.find(initialisers_entry);
    if (initialisers != snapshot.functions.end() && initialisers->second == GoldenFunction{} &&
        !is_among(initialisers_entry, in_.options.functions))
      snapshot.functions.erase(initialisers);
    return snapshot;
  }

 private:
  [[nodiscard]] std::vector<const FunctionSource*> sources_of(const FunctionKey& key) const {
    const auto* sources = find_value(in_.sources, key);
    return sources != nullptr ? *sources : std::vector<const FunctionSource*>();
  }

  /// Which of a standard library's templates stay functions is up to the compiler.
  [[nodiscard]] bool is_from_system_header(const FunctionKey& key) const {
    const std::vector<const FunctionSource*> sources = sources_of(key);
    return !sources.empty() &&
           owner_of({.file = sources[0]->declaration.file}) == Owner::standard_library;
  }

  [[nodiscard]] bool is_selected(const std::string& name) const {
    const Strings& patterns = in_.options.functions;
    return patterns.empty() || std::ranges::any_of(patterns, [&](const auto& pattern) {
             return selects(pattern, name);
           });
  }

  /// Names the own functions that can stand in the file, as callers or callees. Static functions
  /// that share a name get their file after it.
  void choose_names() {
    std::map<std::string, std::map<FunctionKey, std::string_view>> namesakes;
    for (const auto& [key, tally] : in_.tally.functions) {
      if (!in_.is_own(key.object) || is_unnamed(key.name)) continue;
      std::string name = printable(without_clone_suffix(key.name));
      if (owner_of({.name = name}) == Owner::startup) continue;
      // It keeps its own name only where the suite asks for that.
      const bool is_folded =
          is_static_initialiser(name) && (is_selected(initialisers_entry) || !is_selected(name));
      if (is_folded) name = initialisers_entry;
      const std::vector<const FunctionSource*> sources = sources_of(key);
      const bool asked_for = !in_.options.functions.empty() && is_selected(name);
      if ((sources.empty() || is_from_system_header(key)) && !asked_for) continue;
      namesakes[name][key] =
          sources.empty() || is_folded ? "" : file_name(sources[0]->declaration.file);
    }
    for (const auto& [name, files] : namesakes) {
      std::set<std::string_view> distinct;
      for (const auto& [key, file] : files) distinct.insert(file);
      distinct.erase("");
      for (const auto& [key, file] : files) {
        names_[key] = distinct.size() > 1 ? fmt::format("{} ({})", name, printable(file)) : name;
      }
    }
  }

  void add_calls(const FunctionKey& key, const FunctionTally& tally,
                 GoldenFunction& function) const {
    const bool counts = !in_.threaded || in_.threads != ThreadPolicy::warn;
    for (const auto& [callee, call] : tally.calls) {
      const std::string* name = find_value(names_, callee);
      if (name == nullptr || is_jump_between_pieces(key.name, callee.name) ||
          (is_static_initialiser(key.name) && *name == initialisers_entry))
        continue;
      std::optional<uint64_t>& total = function.calls[*name];
      if (counts) total = total.value_or(0) + call.count;
    }
  }

  const SnapshotInput& in_;
  std::map<FunctionKey, std::string> names_;
};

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

Snapshot take_snapshot(const SnapshotInput& input) { return SnapshotBuilder(input).build(); }

std::set<std::string> unrecorded_code(const Tally& own, const FunctionSources& sources,
                                      size_t processes) {
  // The C library's start-up code has no names either, but costs a process less than this.
  const uint64_t startup_cost = 100 * processes;
  std::set<std::string> names;
  for (const auto& [key, tally] : own.functions) {
    const auto* found = find_value(sources, key);
    if ((found != nullptr && !found->empty()) || owner_of({.name = key.name}) == Owner::startup)
      continue;
    // With --toggle-collect, a caller is named although nothing of it was collected.
    if (tally.self[0] > (is_unnamed(key.name) ? startup_cost : 0))
      names.emplace(file_name(key.object));
  }
  return names;
}

std::set<std::string> compilers_of(const FunctionSources& sources) {
  std::set<std::string_view> producers;
  for (const auto& [key, symbols] : sources) {
    for (const FunctionSource* source : symbols) producers.insert(source->producer);
  }
  std::set<std::string> compilers;
  for (const std::string_view producer : producers) {
    if (std::string compiler = compiler_in(producer); !compiler.empty())
      compilers.insert(std::move(compiler));
  }
  return compilers;
}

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
