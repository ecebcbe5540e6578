#include "suite/waivers.h"

#include "base/phrases.h"
#include "model/check.h"

namespace samegrind {
namespace {

SourceLine line_of(const Yaml& value) {
  const std::string_view place = std::string_view(value.place).substr(0, value.place.rfind(':'));
  const size_t colon = place.rfind(':');
  return {std::string(place.substr(0, colon)), parse_number(place.substr(colon + 1)).value_or(0)};
}

Waiver read_waiver(const Yaml& value) {
  value.allow_only("a waiver", {"check", "program", "measurement", "setting", "function",
                                "profiler", "reason", "until"});
  const auto text = [&](const char* key) {
    const Yaml* found = value.find(key);
    if (found != nullptr && trim(found->scalar(key)).empty())
      throw found->error(std::string(key) + " is empty");
    return found != nullptr ? std::string(trim(found->text)) : "";
  };
  Waiver waiver;
  for (const auto& [key, field] : {std::pair("check", &Waiver::check),
                                   {"program", &Waiver::program},
                                   {"measurement", &Waiver::measurement},
                                   {"setting", &Waiver::setting},
                                   {"function", &Waiver::function},
                                   {"profiler", &Waiver::profiler},
                                   {"reason", &Waiver::reason},
                                   {"until", &Waiver::until}}) {
    waiver.*field = text(key);
  }
  waiver.place = line_of(value);
  if (waiver.check.empty()) throw value.error("a waiver needs a check");
  if (const auto problem = check_name_problem(waiver.check))
    throw value.find("check")->error(*problem);
  if (waiver.check == name_of(Check::waiver))
    throw value.find("check")->error("a waiver cannot be waived; correct or remove it");
  if (waiver.reason.empty()) throw value.error("a waiver needs a reason");
  if (!waiver.until.empty() && !is_date(waiver.until)) {
    throw value.find("until")->error("until must be a date such as 2031-01-31, not " +
                                     in_quotes(waiver.until));
  }
  return waiver;
}

}  // namespace

std::vector<Waiver> read_waivers(const Yaml& value) {
  if (value.kind != Yaml::Kind::list && value.kind != Yaml::Kind::nothing)
    throw value.error("waivers must be a list");
  std::vector<Waiver> waivers;
  for (const Yaml& item : value.items) waivers.push_back(read_waiver(item));
  return waivers;
}

}  // namespace samegrind
