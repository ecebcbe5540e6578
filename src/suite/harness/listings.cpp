#include "suite/harness/listings.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "model/choice_words.h"

namespace samegrind {
namespace {

Listing listed_by_samegrind(const char* harness, const Printed& answer, const Strings& arguments) {
  Strings names;
  for (const std::string& line : printed_lines(answer.output)) {
    if (line.starts_with(CHOICE_LISTED)) names.push_back(line.substr(sizeof CHOICE_LISTED - 1));
  }
  // A `main` may well object to a harness that has run no test.
  if (answer.ending.kind != Ending::Kind::exited || (names.empty() && !answer.succeeded()))
    return std::nullopt;
  return chosen_by_name(harness, names, arguments);
}

Listing list_by_calls(const char* harness, const ListingRequest& request) {
  const Strings list = {fmt::format(CHOICE_OPTION "{}:", harness)};
  return listed_by_samegrind(harness, request.ask(request.arguments + list), request.arguments);
}

}  // namespace

Listing list_cmocka(const ListingRequest& request) { return list_by_calls("cmocka", request); }
Listing list_unity(const ListingRequest& request) { return list_by_calls("unity", request); }

/// The driver takes what to do before pytest's own arguments.
Listing list_pytest(const ListingRequest& request) {
  return listed_by_samegrind("pytest", request.ask(Strings{"list"} + request.arguments),
                             Strings{"run"} + request.arguments);
}

Listing list_declared(const ListingRequest& request) {
  const auto& [list, run, body] = request.declared;
  const Printed answer = request.ask(request.arguments + list);
  if (!answer.succeeded()) return std::nullopt;
  std::vector<ListedCase> cases;
  for (const std::string& line : split(answer.output, "\r\n")) {
    const std::string name(trim(line));
    const auto for_case = [&](const std::string& word) {
      return replace_all(word, case_placeholder, name);
    };
    Strings functions;
    // With the parameters of C++, and as a compiler's copy.
    for (const std::string& function : strings_of(body, for_case))
      functions += function.ends_with('*') ? Strings{function}
                                           : Strings{function, function + "(*", function + ".*"};
    if (!name.empty())
      cases.push_back({name, request.arguments + strings_of(run, for_case), {}, functions});
  }
  return cases;
}

Strings printed_lines(std::string_view text) {
  Strings lines;
  while (!text.empty()) lines.emplace_back(take_line(text));
  return lines;
}

Strings listed_lines(const Printed& listing, const Printed& empty_listing) {
  Strings lines = printed_lines(listing.output);
  const Strings noise = printed_lines(empty_listing.output);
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

std::string regex_for(std::string_view text) { return with_backslashes(text, ".[\\()*+?{|^$"); }

FilteredArguments::FilteredArguments(const Strings& arguments, const Strings& valued,
                                     const Strings& ours) {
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

std::vector<ListedCase> chosen_by_name(const char* harness, const Strings& names,
                                       const Strings& arguments) {
  std::vector<ListedCase> cases;
  std::map<std::string, unsigned> seen;
  for (const std::string& name : names) {
    const unsigned number = ++seen[name];
    cases.push_back(
        {number == 1 ? name : fmt::format("{} ({})", name, number),
         arguments + Strings{fmt::format(CHOICE_OPTION "{}:{}:{}", harness, number, name)}});
  }
  return cases;
}

}  // namespace samegrind
