// The executables that `go test -c` makes.
#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "suite/harness/listings.h"

namespace samegrind {
namespace {

/// Takes the flag out in any of its forms, and returns its last value.
std::optional<std::string> take_flag(Strings& arguments, const std::string& flag) {
  std::optional<std::string> value;
  for (auto word = arguments.begin(); word != arguments.end();) {
    const std::string name = word->substr(0, word->find('='));
    if (name != flag && name != "-" + flag) {
      ++word;
      continue;
    }
    const bool is_apart = name == *word && word + 1 != arguments.end();
    value = is_apart ? word[1] : word->substr(std::min(name.size() + 1, word->size()));
    word = arguments.erase(word, word + (is_apart ? 2 : 1));
  }
  return value;
}

/// Go matches each level of a name by itself.
std::string go_filter(const std::string& name) {
  return "^" + replace_all(regex_for(name), "/", "$/^") + "$";
}

/// With the names of the benchmarks inside others, which only a run shows.
Strings go_benchmarks(const Strings& outer, const Printed& run) {
  Strings names;
  for (std::string& line : split(run.output, "\r\n")) {
    // What the benchmark has printed may stand before it.
    line.erase(0, line.find("Benchmark"));
    const std::string name = line.substr(0, line.find_first_of(" \t"));
    if (name != line && is_among(name.substr(0, name.find('/')), outer)) add_once(names, name);
  }
  // Their own runs will tell what is wrong.
  for (const std::string& name : run.succeeded() ? Strings() : outer) {
    if (std::ranges::none_of(names, [&](auto& other) { return other.starts_with(name + "/"); }))
      add_once(names, name);
  }
  return names;
}

}  // namespace

Listing list_go(const ListingRequest& request) {
  Strings options = request.arguments;
  const std::optional<std::string> run = take_flag(options, "-test.run");
  const std::string bench = take_flag(options, "-test.bench").value_or(run ? "^$" : ".");
  const std::string rounds = take_flag(options, "-test.benchtime").value_or("");
  options += Strings{"-test.count=1", "-test.cpu=1", "-test.paniconexit0"};
  const auto listed = [&](const std::string& filter,
                          std::initializer_list<std::string_view> kinds) {
    const Printed answer =
        request.ask(options + Strings{"-test.list=" + filter.substr(0, filter.find('/'))});
    Strings names = split(answer.output, "\r\n");
    std::erase_if(names, [&](const std::string& name) {
      return !starts_with_any(name, kinds) || contains(name, " ");
    });
    return answer.succeeded() ? std::optional(names) : std::nullopt;
  };
  const std::string filter = run.value_or("").empty() ? "." : *run;
  const auto tests = listed(filter, {"Test", "Example", "Fuzz"});
  const auto benchmarks = listed(bench, {"Benchmark"});
  if (!tests || !benchmarks) return std::nullopt;

  std::vector<ListedCase> cases;
  const std::string subtests = filter.substr(std::min(filter.find('/'), filter.size()));
  for (const std::string& name : *tests)
    cases.push_back(
        {name, options + Strings{"-test.run=" + go_filter(name) + subtests}, {}, {"*." + name}});
  if (benchmarks->empty()) return cases;
  options.emplace_back("-test.run=^$");
  for (const std::string& name :
       go_benchmarks(*benchmarks,
                     request.ask(options + Strings{"-test.bench=" + bench, "-test.benchtime=1x"})))
    cases.push_back(
        {name, options + Strings{"-test.bench=" + go_filter(name),
                                 "-test.benchtime=" + (rounds.ends_with('x') ? rounds : "10x")}});
  return cases;
}

}  // namespace samegrind
