#include "harness/listings.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace samegrind {

namespace {

Strings operator+(Strings words, const Strings& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

Strings output_lines(const Printed& answer) { return split(answer.output, "\r\n"); }

/// The lines of a listing, less those that the program also prints when it lists nothing.
Strings news_in(const Printed& listing, const Printed& empty_listing) {
  Strings lines = output_lines(listing);
  const Strings noise = output_lines(empty_listing);
  std::erase_if(lines, [&](const std::string& line) { return is_among(line, noise); });
  return lines;
}

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

/// In a form that POSIX, ECMAScript and Rust all read alike.
std::string regex_for(std::string_view text) { return with_backslashes(text, ".[\\()*+?{|^$"); }

/// A command line of a harness that takes its filters as bare words, and refuses an option that
/// is given twice.
class FilteredArguments {
 public:
  /// `valued` are the options that take the next word, and `ours` those that we give ourselves.
  FilteredArguments(const Strings& arguments, const Strings& valued, const Strings& ours) {
    for (size_t i = 0; i < arguments.size(); ++i) {
      const std::string& word = arguments[i];
      if (!word.starts_with('-')) {
        filters.push_back(word);
        continue;
      }
      Strings option = {word};
      if (is_among(word, valued) && i + 1 < arguments.size()) option.push_back(arguments[++i]);
      if (!is_among(word.substr(0, word.find('=')), ours)) options = options + option;
    }
  }

  Strings filters;
  Strings options;
};

/// What Rust's harnesses list as "NAME: test".
Strings rust_names(const Printed& answer) {
  Strings names;
  for (const std::string& line : output_lines(answer)) {
    if (line.ends_with(": test") || line.ends_with(": bench") || line.ends_with(": benchmark"))
      names.push_back(line.substr(0, line.rfind(':')));
  }
  return names;
}

/// A `*` at either end is a wildcard even after a backslash, so what else it matches is excluded.
Strings catch2_filter(const std::string& name, const Strings& all) {
  const auto escaped = [](const std::string& text) {
    return with_backslashes(text, "\\,[]\"*~-#");
  };
  Strings filter = {escaped(name)};
  const std::string core =
      name.substr(name.starts_with('*') ? 1 : 0,
                  name.size() - (name.starts_with('*') ? 1 : 0) - (name.ends_with('*') ? 1 : 0));
  for (const std::string& other : core == name ? Strings() : all) {
    if (other != name && contains(other, core)) filter.push_back("~" + escaped(other));
  }
  return filter;
}

constexpr const char* no_such_case = "samegrind_has_no_such_case";

}  // namespace

Listing list_googletest(const Strings& arguments, const Ask& ask) {
  const Printed answer = ask(arguments + Strings{"--gtest_list_tests"});
  if (!answer.ending.exited_with(0)) return std::nullopt;
  const bool runs_disabled = is_among("--gtest_also_run_disabled_tests", arguments) ||
                             is_among("--gtest_also_run_disabled_tests=1", arguments);
  std::vector<ListedCase> cases;
  std::string suite;
  for (const std::string& line : output_lines(answer)) {
    // A parameter follows as a comment.
    const std::string word(trim(line.substr(0, line.find("  # ", 1))));
    if (!line.starts_with("  ")) {
      suite = word.ends_with('.') ? word : "";
      continue;
    }
    const bool is_disabled = word.starts_with("DISABLED_") || suite.starts_with("DISABLED_") ||
                             contains(suite + word, "/DISABLED_");
    if (suite.empty() || (is_disabled && !runs_disabled)) continue;
    std::string filter = suite + word;
    std::replace_if(
        filter.begin(), filter.end(), [](char c) { return c == ':' || c == '-' || c == '*'; }, '?');
    cases.push_back({suite + word, arguments + Strings{"--gtest_filter=" + filter,
                                                       "--gtest_repeat=1", "--gtest_color=no"}});
  }
  return cases;
}

Listing list_google_benchmark(const Strings& arguments, const Ask& ask) {
  const Strings listing =
      arguments + Strings{"--benchmark_list_tests=true", "--benchmark_format=console"};
  const Printed answer = ask(listing);
  if (!answer.ending.exited_with(0)) return std::nullopt;
  // Before version 1.8 it takes only seconds, and no time at all means one iteration.
  const Printed counting = ask(listing + Strings{"--benchmark_min_time=1x"});
  const bool counts =
      counting.ending.exited_with(0) && !contains(counting.errors + counting.output, "\"1x\"");
  const Strings once = {counts ? "--benchmark_min_time=1x" : "--benchmark_min_time=0",
                        "--benchmark_repetitions=1", "--benchmark_format=console",
                        "--benchmark_color=false"};
  std::vector<ListedCase> cases;
  for (const std::string& name :
       news_in(answer, ask(listing + Strings{std::string("--benchmark_filter=") + no_such_case}))) {
    if (!name.starts_with("DISABLED_"))
      cases.push_back(
          {name, arguments + once + Strings{"--benchmark_filter=^" + regex_for(name) + "$"}});
  }
  return cases;
}

Listing list_catch2(const Strings& arguments, const Ask& ask) {
  const Strings ours =
      split("-o --out -r --reporter -v --verbosity --order --use-colour --colour-mode", " ");
  // Without it, version 3 ends with a status of its own once a case has skipped anything.
  const std::string may_skip = "--allow-running-no-tests";
  const Strings choosing = split("-f --input-file --shard-count --shard-index", " ");
  const Strings valued =
      ours + choosing +
      split(
          "-n --name -x --abortx -w --warn -d --durations -D --min-duration -c --section -g "
          "--generator-index -p --path-filter --rng-seed --wait-for-keypress --benchmark-samples "
          "--benchmark-resamples --benchmark-confidence-interval --benchmark-warmup-time",
          " ");
  const FilteredArguments given(arguments, valued, ours + Strings{may_skip});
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

  if (std::none_of(options.begin(), options.end(),
                   [](const std::string& word) { return word.starts_with("--rng-seed"); }))
    options = options + Strings{"--rng-seed", "1"};
  Strings names;
  for (std::string name : news_in(answer, ask(options + how + Strings{no_such_case}))) {
    if (name.starts_with("\"#") && name.ends_with('"')) name = name.substr(1, name.size() - 2);
    if (!is_among(name, names)) names.push_back(std::move(name));
  }
  std::vector<ListedCase> cases;
  // One filter runs all tests of one name, whatever the case of its letters.
  std::map<std::string, size_t> positions;
  for (const std::string& name : names) {
    if (const auto [known, is_new] = positions.try_emplace(lower_case(name), cases.size());
        is_new) {
      cases.push_back({name, catch2_filter(name, names) + options});
    } else {
      cases[known->second].name += " + " + name;
    }
  }
  return cases;
}

Listing list_doctest(const Strings& arguments, const Ask& ask) {
  const Printed answer =
      ask(arguments + Strings{"--dt-list-test-cases", "--dt-no-colors", "--dt-reporters=console"});
  const Strings lines = output_lines(answer);
  const auto is_rule = [](const std::string& line) {
    return line.starts_with(std::string(40, '='));
  };
  auto line = std::find_if(lines.begin(), lines.end(), is_rule);
  if (!answer.ending.exited_with(0) || line == lines.end()) return std::nullopt;
  std::vector<ListedCase> cases;
  // Its filters have no way to say `*`, and names may repeat, so a case goes by its position. That
  // has one length, since the stack's place follows the arguments.
  for (std::map<std::string, unsigned> seen; ++line != lines.end() && !is_rule(*line);) {
    const unsigned count = ++seen[*line];
    const std::string position = fmt::format("{:06}", cases.size() + 1);
    cases.push_back({count == 1 ? *line : fmt::format("{} ({})", *line, count),
                     arguments + Strings{"--dt-first=" + position, "--dt-last=" + position,
                                         "--dt-rand-seed=1"}});
  }
  return cases;
}

Listing list_libtest(const Strings& arguments, const Ask& ask) {
  const Strings valued =
      split("--skip --test-threads --format --color --logfile -Z --shuffle-seed", " ");
  const FilteredArguments given(arguments, valued,
                                split("--test-threads --format -q --quiet --list --bench", " "));
  const Strings listing = given.filters + given.options + Strings{"--list", "--format", "terse"};
  const Printed answer = ask(listing);
  if (!answer.ending.exited_with(0)) return std::nullopt;
  const bool runs_ignored =
      is_among("--ignored", given.options) || is_among("--include-ignored", given.options);
  const Strings ignored =
      runs_ignored ? Strings() : rust_names(ask(listing + Strings{"--ignored"}));
  // With more than one thread allowed, a test gets a new one, and so a heap of its own.
  const Strings options = FilteredArguments(given.options, valued, {"--exact"}).options +
                          Strings{"--test-threads=2", "--exact"};
  std::vector<ListedCase> cases;
  for (const std::string& name : rust_names(answer)) {
    if (!is_among(name, ignored)) cases.push_back({name, options + Strings{name}});
  }
  return cases;
}

Listing list_criterion(const Strings& arguments, const Ask& ask) {
  const Strings valued = split(
      "-c --color -s --save-baseline -b --baseline --baseline-lenient --load-baseline "
      "--profile-time --sample-size --warm-up-time --measurement-time --nresamples "
      "--noise-threshold --confidence-level --significance-level --plotting-backend "
      "--output-format --format",
      " ");
  // All else that it takes is about timing.
  Strings listing = FilteredArguments(arguments, valued, {}).filters + Strings{"--list", "--bench"};
  if (is_among("--exact", arguments)) listing.emplace_back("--exact");
  const Printed answer = ask(listing);
  if (!answer.ending.exited_with(0)) return std::nullopt;
  std::vector<ListedCase> cases;
  for (const std::string& name : rust_names(answer)) {
    // It cuts a long name short.
    const bool is_cut = name.size() > 100 && name.ends_with("...");
    cases.push_back(
        {name,
         {"--test", "--bench",
          "^" + (is_cut ? regex_for(name.substr(0, name.size() - 3)) : regex_for(name) + "$")}});
  }
  return cases;
}

}  // namespace samegrind
