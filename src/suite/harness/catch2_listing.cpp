// Catch2, in its versions 2 and 3.
#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "suite/harness/listings.h"

namespace samegrind {
namespace {

std::string catch2_filter(const std::string& name) {
  std::string filter = with_backslashes(name, "\\,[]\"*~-#");
  // No backslash takes the meaning from this prefix, but a capital letter does.
  if (filter.starts_with("exclude:")) filter[0] = 'E';
  // Only a plain character or a quote begins a name. Before that, blanks are dropped.
  return filter.starts_with('\\') ? '"' + filter + '"' : filter;
}

/// It ignores case, and blanks at either end. A `*` there is a wildcard even after a backslash.
bool catch2_selects(const std::string& name, const std::string& other) {
  std::string_view core = trim(name);
  std::string_view text = trim(other);
  const bool starts_open = core.starts_with('*');
  core.remove_prefix(starts_open ? 1 : 0);
  const bool ends_open = core.ends_with('*');
  core.remove_suffix(ends_open ? 1 : 0);
  if (text.size() < core.size() || (text.size() > core.size() && !starts_open && !ends_open))
    return false;
  if (!ends_open) text.remove_prefix(text.size() - core.size());
  if (!starts_open) text = text.substr(0, core.size());
  return contains(lower_case(text), lower_case(core));
}

/// The name in a line such as `<TestCase name="a &amp; b" line="3">`, if it has that element.
std::optional<std::string> name_in(std::string_view line, const std::string& element) {
  const std::string start = "<" + element + " name=\"";
  if (!(line = trim(line)).starts_with(start)) return std::nullopt;
  std::string name(line.substr(start.size(), line.find('"', start.size()) - start.size()));
  for (const auto& [entity, text] :
       {std::pair("&quot;", "\""), {"&lt;", "<"}, {"&gt;", ">"}, {"&amp;", "&"}})
    name = replace_all(name, entity, text);
  return name;
}

/// Catch2 only knows of a BENCHMARK as it comes to it, so this runs the tests.
void add_benchmarks(const Strings& arguments, const Ask& ask, std::vector<ListedCase>& cases) {
  const Printed answer = ask(arguments + split("--reporter xml --benchmark-samples 1 "
                                               "--benchmark-warmup-time 0 --benchmark-no-analysis",
                                               " "));
  std::map<std::string, Strings> benchmarks;
  std::string test;
  for (const std::string& line : split(answer.output, "\n")) {
    test = name_in(line, "TestCase").value_or(test);
    if (const auto name = name_in(line, "BenchmarkResults")) benchmarks[test].push_back(*name);
  }
  for (const ListedCase& listed : std::vector(cases)) {
    for (ListedCase& benchmark :
         chosen_by_name("catch2", benchmarks[std::string(trim(listed.name))], listed.arguments)) {
      benchmark.name.insert(0, listed.name + "/");
      cases.push_back(std::move(benchmark));
    }
  }
}

}  // namespace

Listing list_catch2(const ListingRequest& request) {
  const Strings& arguments = request.arguments;
  const Ask& ask = request.ask;
  const Strings ours = split(
      "-o --out -r --reporter -v --verbosity --order --use-colour --colour-mode "
      "--benchmark-samples "
      "--benchmark-warmup-time",
      " ");
  // Without it, version 3 ends with a status of its own once a case has skipped anything.
  const std::string may_skip = "--allow-running-no-tests";
  const Strings choosing = split("-f --input-file --shard-count --shard-index", " ");
  const Strings valued =
      ours + choosing +
      split(
          "-n --name -x --abortx -w --warn -d --durations -D --min-duration -c --section -g "
          "--generator-index -p --path-filter --rng-seed --wait-for-keypress "
          "--benchmark-resamples --benchmark-confidence-interval",
          " ");
  const FilteredArguments given(arguments, valued,
                                ours + Strings{may_skip, "--benchmark-no-analysis"});
  Strings options = FilteredArguments(given.options, valued, choosing).options;

  // Only version 2 knows the first way, and its status is the number of its tests.
  Strings how = {"--list-test-names-only"};
  if (contains(ask(how).errors, "Unrecognised token")) {
    how = {"--list-tests", "--verbosity", "quiet", "--order", "decl"};
    options.push_back(may_skip);
  }
  const Printed answer = ask(given.filters + given.options + how);
  if (answer.ending.kind != Ending::Kind::exited || contains(answer.errors, "Error(s) in input"))
    return std::nullopt;

  if (std::ranges::none_of(options,
                           [](const std::string& word) { return word.starts_with("--rng-seed"); }))
    options += Strings{"--rng-seed", "1"};
  const Printed nothing = ask(options + how + Strings{no_such_case});
  const auto lines_for = [&](const std::string& filter) {
    return listed_lines(ask(options + how + Strings{filter}), nothing);
  };
  // A name with line breaks is complete once it selects something.
  const Strings pieces = lines_for("*\n*");
  const auto names_in = [&](const Strings& lines) {
    Strings names;
    bool is_complete = true;
    for (const std::string& line : lines) {
      if (is_complete && line.empty()) continue;
      std::string& name = is_complete ? names.emplace_back(line) : names.back() += "\n" + line;
      if (name.starts_with("\"#") && name.ends_with('"')) name = name.substr(1, name.size() - 2);
      is_complete = !is_among(line, pieces) || !lines_for(catch2_filter(name)).empty();
    }
    return names;
  };
  // A name also selects tests that are hidden, or that the user's filter leaves out.
  const Strings all = names_in(lines_for("*"));
  std::vector<ListedCase> cases;
  std::set<std::string> covered;
  for (const std::string& name : names_in(listed_lines(answer, nothing))) {
    if (!covered.insert(name).second) continue;
    const Isolation alone = isolate(name, all, catch2_selects, covered);
    Strings filters = {catch2_filter(name)};
    for (const std::string& other : alone.excluded) filters.push_back("~" + catch2_filter(other));
    cases.push_back({alone.name, filters + options});
  }
  if (request.has(catch2_benchmark_symbol)) add_benchmarks(given.filters + options, ask, cases);
  return cases;
}

}  // namespace samegrind
