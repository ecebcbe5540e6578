#include "suite/harness/listings.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/lists.h"

namespace samegrind {

namespace {

/// Empty ones too, since a name may have line breaks.
Strings lines_of(std::string_view text) {
  Strings lines;
  while (!text.empty()) lines.emplace_back(take_line(text));
  return lines;
}

/// The lines of a listing, less those that the program also prints when it lists nothing.
Strings listed_lines(const Printed& listing, const Printed& empty_listing) {
  Strings lines = lines_of(listing.output);
  const Strings noise = lines_of(empty_listing.output);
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
struct FilteredArguments {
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
      if (!is_among(word.substr(0, word.find('=')), ours)) options += option;
    }
  }

  Strings filters;
  Strings options;
};

/// What Rust's harnesses list as "NAME: test".
Strings rust_names(const Printed& answer) {
  Strings names;
  for (const std::string& line : lines_of(answer.output)) {
    if (line.ends_with(": test") || line.ends_with(": bench") || line.ends_with(": benchmark"))
      names.push_back(line.substr(0, line.rfind(':')));
  }
  return names;
}

using Selects = bool (*)(const std::string& name, const std::string& other);

/// What it takes to run a case alone, if its name selects others too when it is used as a filter.
struct Isolation {
  /// Those to exclude.
  Strings excluded;
  /// With the names of those that no filter can tell from it.
  std::string name;
};

/// Adds those that cannot be excluded to `covered`.
Isolation isolate(const std::string& name, const Strings& all, Selects selects,
                  std::set<std::string>& covered) {
  Isolation isolation{.name = name};
  for (const std::string& other : all) {
    if (other == name || !selects(name, other)) continue;
    if (!selects(other, name)) {
      isolation.excluded.push_back(other);
    } else if (covered.insert(other).second) {
      isolation.name += " + " + other;
    }
  }
  return isolation;
}

/// It has no escapes, so any character stands in for a special one.
std::string googletest_filter(std::string name) {
  std::ranges::replace_if(
      name, [](char c) { return c == ':' || c == '-' || c == '*'; }, '?');
  return name;
}

bool googletest_selects(const std::string& name, const std::string& other) {
  return std::equal(name.begin(), name.end(), other.begin(), other.end(), [](char a, char b) {
    return a == b || a == ':' || a == '-' || a == '*' || a == '?';
  });
}

/// Each test's name, and whether it is disabled.
std::vector<std::pair<std::string, bool>> googletest_names(const Printed& answer) {
  std::vector<std::pair<std::string, bool>> names;
  std::string suite;
  for (const std::string& line : split(answer.output, "\r\n")) {
    // A parameter follows as a comment.
    const std::string word(trim(line.substr(0, line.find("  # ", 1))));
    if (!line.starts_with("  ")) {
      suite = word.ends_with('.') ? word : "";
    } else if (!suite.empty()) {
      names.emplace_back(suite + word, word.starts_with("DISABLED_") ||
                                           suite.starts_with("DISABLED_") ||
                                           contains(suite + word, "/DISABLED_"));
    }
  }
  return names;
}

/// `gtest_discover_tests` makes a program of each test. One whole listing serves them all.
Printed googletest_listing(const Strings& arguments, const Ask& ask) {
  const std::string option = "--gtest_filter=";
  const Strings list = {"--gtest_list_tests"};
  if (arguments.empty() || !arguments[0].starts_with(option) ||
      contains_any(join(arguments, " ").substr(option.size()), {"*", "?", ":", option}))
    return ask(arguments + list);
  const std::string name = arguments[0].substr(option.size());
  const std::string suite = name.substr(0, name.find('.') + 1);
  Printed all = ask(Strings(arguments.begin() + 1, arguments.end()) + list);
  const auto names = googletest_names(all);
  if (contains(name, "-") ||
      std::ranges::count(names, name, [](auto& test) { return test.first; }) != 1)
    return ask(arguments + list);
  all.output = suite + "\n  " + name.substr(suite.size());
  return all;
}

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

/// Takes out those of doctest's options that have one of these names, and returns the last value.
/// It would prefer the user's to ours, wherever they stand.
std::string take_doctest_option(Strings& arguments, const Strings& names, const Ask& ask) {
  std::string value;
  std::erase_if(arguments, [&](const std::string& word) {
    const std::string key = word.substr(0, word.find('='));
    const std::string name = key.substr(std::min(key.find_first_not_of('-'), key.size()));
    const bool has_prefix = name.starts_with("dt-");
    if (name == key || !is_among(name.substr(has_prefix ? 3 : 0), names)) return false;
    // A program may keep the options without a prefix for itself.
    if (!has_prefix && !contains(ask({"--dt-count", "--version"}).output, "doctest version"))
      return false;
    value = word.substr(std::min(key.size() + 1, word.size()));
    return true;
  });
  return value;
}

/// The text between the two rules of doctest's listing, and the number of cases that follows it.
std::optional<std::pair<std::string, uint64_t>> doctest_listing(const Printed& answer) {
  const std::string& text = answer.output;
  const std::string rule = std::string(79, '=') + "\n";
  const std::string head = "listing all test case names\n" + rule;
  const std::string foot = rule + "[doctest] unskipped test cases passing the current filters: ";
  const size_t begin = text.find(head);
  const size_t end = text.rfind(foot);
  if (!answer.succeeded() || begin == std::string::npos || end == std::string::npos)
    return std::nullopt;
  std::string_view rest = std::string_view(text).substr(end + foot.size());
  return std::pair(text.substr(begin + head.size(), end - begin - head.size()),
                   parse_number(take_line(rest)).value_or(0));
}

/// criterion lists titles, but filters on ids. A title is an id, cut short with "..." if that is
/// long, and then numbered with " #2" if it repeats. These are the filters that may fit one.
Strings criterion_filters(const std::string& title) {
  constexpr size_t shortest_cut = 100;
  const size_t mark = title.rfind(" #");
  const bool is_numbered = mark != std::string::npos && parse_number(title.substr(mark + 2));
  const std::string stem = is_numbered ? title.substr(0, mark) : title;
  Strings filters = {"^" + regex_for(title) + "$"};
  if (is_numbered) filters.push_back("^" + regex_for(stem) + "$");
  if (stem.size() >= shortest_cut && stem.ends_with("..."))
    filters.push_back("^" + regex_for(stem.substr(0, stem.size() - 3)));
  return filters;
}

constexpr const char* no_such_case = "samegrind_has_no_such_case";

}  // namespace

Listing list_googletest(const Strings& arguments, const Ask& ask) {
  const Printed answer = googletest_listing(arguments, ask);
  if (!answer.succeeded()) return std::nullopt;
  const bool runs_disabled = is_among("--gtest_also_run_disabled_tests", arguments) ||
                             is_among("--gtest_also_run_disabled_tests=1", arguments);
  std::vector<ListedCase> cases;
  std::set<std::string> covered;
  for (const auto& [name, is_disabled] : googletest_names(answer)) {
    if ((is_disabled && !runs_disabled) || covered.contains(name)) continue;
    std::string filter = "--gtest_filter=" + googletest_filter(name);
    const Printed matches =
        contains(filter, "?") ? ask(arguments + Strings{"--gtest_list_tests", filter}) : Printed();
    const Strings selected =
        strings_of(googletest_names(matches), [](auto& test) { return test.first; });
    const Isolation alone = isolate(name, selected, googletest_selects, covered);
    for (const std::string& other : alone.excluded)
      filter += (contains(filter.substr(2), "-") ? ":" : "-") + googletest_filter(other);
    cases.push_back(
        {alone.name, arguments + Strings{filter, "--gtest_repeat=1", "--gtest_color=no"}});
  }
  return cases;
}

Listing list_google_benchmark(const Strings& arguments, const Ask& ask) {
  const Strings listing =
      arguments + Strings{"--benchmark_list_tests=true", "--benchmark_format=console"};
  const Printed answer = ask(listing);
  if (!answer.succeeded()) return std::nullopt;
  // Before version 1.8 it takes only seconds, and no time at all means one iteration.
  const Printed counting = ask(listing + Strings{"--benchmark_min_time=1x"});
  const bool counts =
      counting.succeeded() && !contains(counting.errors + counting.output, "\"1x\"");
  const Strings once = {counts ? "--benchmark_min_time=1x" : "--benchmark_min_time=0",
                        "--benchmark_repetitions=1", "--benchmark_format=console",
                        "--benchmark_color=false"};
  std::vector<ListedCase> cases;
  for (const std::string& name : listed_lines(
           answer, ask(listing + Strings{std::string("--benchmark_filter=") + no_such_case}))) {
    if (!name.empty() && !name.starts_with("DISABLED_"))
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
  return cases;
}

Listing list_doctest(const Strings& arguments, const Ask& ask) {
  Strings options = arguments;
  take_doctest_option(options, {"out", "o", "quiet", "q", "reporters", "r"}, ask);
  const uint64_t first =
      parse_number(take_doctest_option(options, {"first", "f"}, ask)).value_or(0);
  const uint64_t last = parse_number(take_doctest_option(options, {"last", "l"}, ask)).value_or(0);
  // The seed also decides the order, under `--order-by=rand`.
  const Strings how = {"--dt-list-test-cases", "--dt-no-colors", "--dt-reporters=console",
                       "--dt-rand-seed=1"};
  const auto listing = doctest_listing(ask(options + how));
  if (!listing) return std::nullopt;
  const auto& [text, count] = *listing;
  const Strings lines = lines_of(text);
  std::vector<ListedCase> cases;
  std::set<std::string> taken;
  for (uint64_t i = std::max<uint64_t>(first, 1);
       i <= count && (i <= last || last == 0 || last < first); ++i) {
    // Its filters have no way to say `*`, and names may repeat, so a case goes by its position.
    // That has one length, since the stack's place follows the arguments.
    const Strings only =
        options + Strings{fmt::format("--dt-first={:06}", i), fmt::format("--dt-last={:06}", i)};
    // If names have line breaks, only a listing of one shows where it ends.
    const auto one =
        lines.size() == count ? std::pair(lines[i - 1], count) : doctest_listing(ask(only + how));
    if (!one) return std::nullopt;
    std::string name(trim(one->first));
    for (unsigned n = 2; !taken.insert(name).second; ++n)
      name = fmt::format("{} ({})", trim(one->first), n);
    cases.push_back({name, only + Strings{"--dt-rand-seed=1"}});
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
  if (!answer.succeeded()) return std::nullopt;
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
  if (!answer.succeeded()) return std::nullopt;
  std::vector<ListedCase> cases;
  const Strings titles = rust_names(answer);
  for (const std::string& title : titles) {
    const Strings filters = criterion_filters(title);
    ListedCase& listed = cases.emplace_back(ListedCase{title, {"--test", "--bench", filters[0]}});
    if (filters.size() == 1 && !is_among(title + " #2", titles)) continue;
    for (const std::string& filter : filters) {
      const Strings selected = rust_names(ask({"--list", "--bench", filter}));
      const auto it = std::ranges::find(selected, title);
      if (it == selected.end()) continue;
      listed.arguments.back() = filter;
      if (selected.size() > 1) listed.position = it - selected.begin() + 1;
      break;
    }
  }
  return cases;
}

}  // namespace samegrind
