#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/phrases.h"
#include "base/temporary.h"
#include "engine/executor.h"
#include "engine/libraries.h"
#include "engine/own_code.h"
#include "engine/run_check.h"
#include "engine/valgrind/helpers.h"
#include "engine/valgrind/patterns.h"
#include "model/function_names.h"
#include "runs/cases/cases.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"

// `--toggle-collect` flips as a function is entered, so a match inside another match turns
// collection off. Each region therefore gets runs of its own, in which only it is named.
namespace samegrind {

namespace {

/// Without a symbol's version and the marks of a compiler's copies.
std::string region_name(std::string_view function) {
  return std::string(without_clone_suffix(without_version(function)));
}

class RegionFinder {
 public:
  RegionFinder(const Case& whole, const Sample& run, const RunFiles& files, Symbolizer& symbolizer)
      : whole_(whole), run_(run), tally_(files.tally), symbolizer_(symbolizer) {
    if (run.threaded || !files.before_exec.empty() || run.lacks_work_before_exec)
      notices_.emplace_back(
          "what a region hands to another thread, or to a program that it starts, is not counted "
          "in it; name the function that does that work too");
  }

  Cases find() {
    if (is_in_go()) {
      add_problem(whole_.program->region.at(0), "cannot be measured in a Go program",
                  "Go moves its goroutines from stack to stack, and the profiler takes the "
                  "function for ended. Remove `region`, and gate a command that runs only that "
                  "work, such as one test with -test.run.");
      return std::move(cases_);
    }
    find_inlined();
    for (const std::string& pattern : whole_.program->region) {
      if (!add_matches(pattern, true) && !add_matches(pattern, false) && !is_inlined(pattern, true))
        add_problem(pattern);
    }
    for (const auto& [name, pieces] : pieces_) add_region(name, pieces);
    for (const std::string& pattern : whole_.program->region) note_inlined(pattern);
    add_notes(cases_.at(0).notes, notices_);
    return std::move(cases_);
  }

 private:
  using Pieces = std::set<std::string_view>;

  [[nodiscard]] bool is_in_go() const {
    return std::ranges::any_of(run_.own.objects, [&](const std::string& object) {
      const ElfFile* file = symbolizer_.file(object);
      return file != nullptr && is_go_program(*file);
    });
  }

  /// Libraries only count if own code has no match: `parse_*` does not mean glibc's parsers.
  bool add_matches(const std::string& pattern, bool own) {
    bool found = false;
    for (const auto& [key, function] : tally_.functions) {
      const std::string name = region_name(key.name);
      if ((owner_of({.object = key.object}, run_.own) == Owner::own) != own || is_unnamed(name) ||
          !selects(pattern, name) || (!own && is_inlined(pattern, false)))
        continue;
      pieces_[name].insert(key.name);
      found = true;
    }
    return found;
  }

  void find_inlined() {
    for (const auto& [key, function] : tally_.functions) {
      for (const auto& [site, costs] : function.sites) {
        const std::vector<StackFrame> stack = symbolizer_.raw_stack_at(key.object, site.address);
        for (size_t i = 0; i + 1 < stack.size(); ++i)
          inlined_[stack[i].function].insert(region_name(key.name));
      }
    }
  }

  /// Of a function with internal linkage, DWARF has only the bare name.
  static bool names_inlined(const std::string& pattern, const std::string& function) {
    return selects(pattern, function) || unqualified_name(pattern) == function;
  }

  /// With `complain`, that is a problem.
  bool is_inlined(const std::string& pattern, bool complain) {
    for (const auto& [function, hosts] : inlined_) {
      if (!names_inlined(pattern, function)) continue;
      if (complain)
        add_problem(pattern,
                    fmt::format("was inlined away: {} ran only inside {}", function,
                                list_of({hosts.begin(), hosts.end()}, 3)),
                    "Mark it noinline, or name a function that calls it.");
      return true;
    }
    return false;
  }

  /// Inside another region, it is judged with that.
  void note_inlined(const std::string& pattern) {
    const auto is_its_problem = [&](const Case& region) {
      return region.problem && region.id.name == case_name(pattern);
    };
    if (std::ranges::any_of(cases_, is_its_problem)) return;
    for (const auto& [function, hosts] : inlined_) {
      Strings outside;
      std::ranges::copy_if(hosts, std::back_inserter(outside),
                           [&](const std::string& host) { return !pieces_.contains(host); });
      if (!names_inlined(pattern, function) || outside.empty()) continue;
      notices_.push_back(
          fmt::format("{} is inlined into {}, and not counted there; mark it noinline", function,
                      list_of(outside, 3)));
      cases_.at(0).inlined_away.push_back(function);
    }
  }

  void add_problem(const std::string& pattern, const std::string& what, const char* advice) {
    Case& region = cases_.emplace_back(whole_);
    region.id = {case_name(pattern), region_source};
    region.problem = {.fault = Fault::suite,
                      .message = fmt::format("The region {} {}.", in_quotes(pattern), what),
                      .advice = advice};
  }

  void add_problem(const std::string& pattern) {
    for (const std::string& object : run_.own.objects) {
      const Binary* binary = symbolizer_.binary(object);
      if (binary == nullptr) continue;
      for (const SymbolTable::Function& function : binary->symbols().functions()) {
        const std::string name = region_name(demangle(function.names.front().name));
        if (selects(pattern, name))
          return add_problem(
              pattern, fmt::format("never ran: {} is in the program, but nothing called it", name),
              "Check the command. Without debug information, an inlined call looks the same.");
      }
    }
    Strings names;
    for (const auto& [key, function] : tally_.functions) {
      if (owner_of({.object = key.object}, run_.own) == Owner::own && !is_unnamed(key.name))
        names.push_back(region_name(key.name.substr(0, key.name.find('(', 1))));
    }
    const auto in_namespace = std::ranges::find_if(
        names, [&](const std::string& name) { return name.ends_with("::" + pattern); });
    const std::string nearest =
        suggestion(in_namespace != names.end() ? *in_namespace : pattern, names);
    add_problem(pattern, "matches no function",
                "Check its spelling, with its namespace. The program must not be stripped, and "
                "without -g a function that was inlined away leaves no trace.");
    if (nearest.ends_with('?')) cases_.back().problem.value().details = {nearest.substr(2)};
  }

  /// The names of all that the function calls, however indirectly.
  [[nodiscard]] Pieces reached_from(std::string_view name) const {
    std::vector<FunctionKey> waiting;
    for (const auto& [key, function] : tally_.functions) {
      if (key.name == name) waiting.push_back(key);
    }
    Pieces reached;
    for (std::set<FunctionKey> seen; !waiting.empty();) {
      const auto caller = tally_.functions.find(waiting.back());
      waiting.pop_back();
      if (caller == tally_.functions.end()) continue;
      for (const auto& [callee, call] : caller->second.calls) {
        reached.insert(callee.name);
        if (seen.insert(callee).second) waiting.push_back(callee);
      }
    }
    return reached;
  }

  /// A compiler splits and copies functions. The pieces that others call are toggled together,
  /// unless one leads to another: that one then becomes a region of its own.
  void add_region(const std::string& name, const Pieces& pieces) {
    std::map<std::string_view, uint64_t> entered;
    for (const auto& [key, function] : tally_.functions) {
      for (const auto& [callee, call] : function.calls) {
        if (pieces.contains(callee.name) && !pieces.contains(key.name) &&
            !is_cold_piece(callee.name))
          entered[callee.name] += call.cost;
      }
    }
    if (entered.empty()) entered[*pieces.begin()] = 0;
    std::vector<std::pair<std::string_view, uint64_t>> largest_first(entered.begin(),
                                                                     entered.end());
    std::ranges::stable_sort(largest_first,
                             [](const auto& a, const auto& b) { return a.second > b.second; });
    Pieces together;
    Pieces apart;
    for (const auto& entry : largest_first) {
      const std::string_view piece = entry.first;
      const auto nests = [&](std::string_view other) {
        return reached_from(piece).contains(other) || reached_from(other).contains(piece);
      };
      (std::ranges::any_of(together, nests) ? apart : together).insert(piece);
    }
    add_case(name, together);
    for (const std::string_view piece : apart)
      add_case(piece == name ? name + " [clone .entry]" : std::string(piece), {piece});
  }

  void add_case(const std::string& name, const Pieces& toggled) {
    // Callgrind has no way to say a `*` itself. Names without a wildcard it keeps apart well
    // enough.
    Strings exact;
    Strings loose;
    for (const std::string_view piece : toggled)
      (contains(piece, "*") ? loose : exact)
          .push_back("--toggle-collect=" + replace_all(piece, "*", "?"));
    for (const std::string& option : with_distinct_patterns(loose)) {
      const std::string pattern = replace_all(option.substr(option.find('=') + 1), "[", "?");
      for (const auto& [key, function] : tally_.functions) {
        if (!toggled.contains(key.name) && matches_glob(pattern, std::string(key.name)))
          return add_problem(name, fmt::format("cannot be told from {} by Callgrind", key.name),
                             "Name a function that calls it.");
      }
      exact.push_back(option);
    }
    Case& region = cases_.emplace_back(whole_);
    region.id = {case_name(name), region_source};
    region.profiler_args.insert(region.profiler_args.end(), exact.begin(), exact.end());
  }

  const Case& whole_;
  const Sample& run_;
  const Tally& tally_;
  Symbolizer& symbolizer_;
  /// By region.
  std::map<std::string, Pieces> pieces_;
  /// For each inlined function that ran, the functions that it ran in.
  std::map<std::string, std::set<std::string>> inlined_;
  Cases cases_;
  Strings notices_;
};

}  // namespace

Cases regions_of(const Suite& suite, const Case& whole, Executor& executor) {
  const Program& program = *whole.program;
  const Profiler profiler = find_profiler(suite.profiler, executor);
  const TemporaryFolder folder;
  Job run(whole, profiler);
  run.root = real_path(folder.path());
  run.folder = "run";
  run.watches_files = !run.skips_children();
  run.library_debug = LibraryDebug::symbols;
  make_folders(join_path(run.root, run.folder));
  run.traced_pins = traced_pins_of(program, !profiler.tracer.empty());
  run.environment =
      first_environment(suite, with_pins(variables_for(whole), program.pins - run.traced_pins));

  Cases regions;
  const auto use = [&](size_t /*index*/, const Sample& measured, const RunFiles& files) {
    if (measured.is_usable())
      regions = RegionFinder(whole, measured, files, executor.symbolizer()).find();
    for (Case& region : regions) region.asks_cpu = measured.asks_cpu;
    const Findings failures = check_run(program, measured, files);
    // A run that broke off says nothing of the functions that it did not come to.
    const auto has_problem = [](const Case& region) { return region.problem.has_value(); };
    if (failures.empty() || (measured.is_usable() && std::ranges::none_of(regions, has_problem)))
      return;
    regions = {whole};
    regions[0].problem = failures[0];
    regions[0].problem->profile.clear();
  };
  if (!executor.measure({1, [&](size_t /*index*/) { return run; }, use}))
    throw machine_error("interrupted");
  if (regions.empty())
    throw machine_error(program.name + ": the run that looks for its regions left no profile");
  return regions;
}

}  // namespace samegrind
