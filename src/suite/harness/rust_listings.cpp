// Rust's libtest, and criterion.
#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "suite/harness/listings.h"

namespace samegrind {
namespace {

/// What Rust's harnesses list as "NAME: test".
Strings rust_names(const Printed& answer) {
  Strings names;
  for (const std::string& line : printed_lines(answer.output)) {
    if (line.ends_with(": test") || line.ends_with(": bench") || line.ends_with(": benchmark"))
      names.push_back(line.substr(0, line.rfind(':')));
  }
  return names;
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

}  // namespace

Listing list_libtest(const ListingRequest& request) {
  const Strings& arguments = request.arguments;
  const Ask& ask = request.ask;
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

Listing list_criterion(const ListingRequest& request) {
  const Strings& arguments = request.arguments;
  const Ask& ask = request.ask;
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
