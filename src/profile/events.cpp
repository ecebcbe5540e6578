#include "profile/events.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/phrases.h"
#include "profile/line_reader.h"

namespace samegrind {
namespace {

/// Removes `2 * Name`, `2 Name` or `Name` from the formula.
EventDefinition::Term take_term(std::string_view& formula) {
  EventDefinition::Term term;
  const bool hex = formula.starts_with("0x");
  const std::string_view digits = formula.substr(
      0, hex ? formula.find_first_of(" \t*") : formula.find_first_not_of("0123456789"));
  if (!digits.empty()) {
    const uint64_t factor = parse_decimal_or_hex(digits).value_or(UINT64_MAX);
    if (factor > INT64_MAX) throw SyntaxError(in_quotes(digits) + " cannot be a factor");
    term.factor = static_cast<int64_t>(factor);
    formula = trim(formula.substr(digits.size()));
    if (formula.starts_with('*')) formula = trim(formula.substr(1));
  }
  term.event = formula.substr(0, formula.find_first_of(" \t\r+-*"));
  if (term.event.empty()) throw SyntaxError("the formula of an event lacks a name");
  formula = trim(formula.substr(term.event.size()));
  return term;
}

/// How much of each recorded event a derived one takes.
class Weights {
 public:
  Weights(const Profile& profile, const Strings& recorded, const std::string& name)
      : profile_(profile), recorded_(recorded), name_(name) {}

  const std::vector<int64_t>& of(const std::string& event) {
    if (const auto it = known_.find(event); it != known_.end()) return it->second;
    std::vector<int64_t> weights(recorded_.size());
    if (const size_t column = column_among(recorded_, event); column < weights.size()) {
      weights[column] = 1;
    } else {
      add_formula(event, weights);
    }
    return known_[event] = std::move(weights);
  }

  [[nodiscard]] Error problem(const std::string& event, std::string_view cause) const {
    return input_error(fmt::format("{}: the event {} {}", name_, in_quotes(event), cause));
  }

 private:
  void add_formula(const std::string& event, std::vector<int64_t>& weights) {
    const auto defines = [&](const auto& d) { return d.name == event && !d.terms.empty(); };
    const auto it = std::ranges::find_if(profile_.definitions, defines);
    if (it == profile_.definitions.end()) throw problem(event, "is neither recorded nor derived");
    if (!begun_.insert(event).second) throw problem(event, "is derived from itself");
    for (const EventDefinition::Term& term : it->terms) {
      const std::vector<int64_t>& inner = of(term.event);
      for (size_t i = 0; i < weights.size(); ++i) {
        if (__builtin_add_overflow(weights[i], Amount{term.factor} * inner[i], &weights[i])) {
          throw problem(event, "overflows 64 bits");
        }
      }
    }
  }

  const Profile& profile_;
  const Strings& recorded_;
  const std::string& name_;
  std::map<std::string, std::vector<int64_t>> known_;
  std::set<std::string> begun_;
};

}  // namespace

EventDefinition parse_event_definition(std::string_view text) {
  EventDefinition definition;
  if (const size_t colon = text.find(':'); colon != std::string_view::npos) {
    definition.long_name = trim(text.substr(colon + 1));
    text = text.substr(0, colon);
  }
  const size_t equals = text.find('=');
  definition.name = trim(text.substr(0, equals));
  if (definition.name.empty()) throw SyntaxError("event: names no event");
  if (equals == std::string_view::npos) return definition;
  std::string_view formula = trim(text.substr(equals + 1));
  do {
    const bool minus = formula.starts_with('-');
    if (minus || formula.starts_with('+')) {
      formula = trim(formula.substr(1));
    } else if (!definition.terms.empty()) {
      throw SyntaxError("expected + in the formula of an event, found " + in_quotes(formula));
    }
    definition.terms.push_back(take_term(formula));
    if (minus) definition.terms.back().factor *= -1;
  } while (!formula.empty());
  return definition;
}

std::string text_of(const EventDefinition& definition) {
  std::string text = definition.name;
  for (const EventDefinition::Term& term : definition.terms) {
    const bool first = &term == definition.terms.data();
    const char* plus = first ? "" : " +";
    text += fmt::format("{}{} {} * {}", first ? " =" : "", term.factor < 0 ? " -" : plus,
                        std::abs(term.factor), term.event);
  }
  return definition.long_name.empty() ? text : text + " : " + definition.long_name;
}

Strings known_events(const Profile& profile) {
  Totals all = totals_of(profile);
  for (const EventDefinition& definition : profile.definitions) {
    if (!definition.terms.empty()) all.column_of(definition.name);
  }
  return all.events;
}

void derive_event(Profile& profile, const std::string& event, const std::string& name) {
  const Strings recorded = totals_of(profile).events;
  if (is_among(event, recorded)) return;
  Weights weights(profile, recorded, name);
  const std::vector<int64_t> by_event = weights.of(event);
  Amount sum_of_all = 0;
  for (Part& part : profile.parts) {
    std::vector<int64_t> by_column;
    for (const std::string& column : part.events)
      by_column.push_back(by_event[column_among(recorded, column)]);
    std::vector<uint64_t> costs;
    uint64_t total = 0;
    const auto derive = [&](Record& record) {
      const CostRow row = record.costs;
      int64_t cost = 0;
      bool overflow = false;
      for (size_t e = 0; e < row.size(); ++e) {
        overflow |= __builtin_add_overflow(cost, profile.amount(row[e]) * by_column[e], &cost);
      }
      if (record.kind == Record::Kind::self) {
        total += static_cast<uint64_t>(cost);
        sum_of_all += magnitude(cost);
      }
      if (overflow || sum_of_all > INT64_MAX) throw weights.problem(event, "overflows 64 bits");
      costs.assign(row.begin(), row.end());
      costs.push_back(static_cast<uint64_t>(cost));
      record.costs = costs;
    };
    for (Block& block : part.blocks) part.rewrite(block, derive);
    part.events.push_back(event);
    part.totals.push_back(total);
  }
  // A formula may subtract.
  profile.signed_costs = true;
}

}  // namespace samegrind
