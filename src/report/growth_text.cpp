
#include <fmt/format.h>

#include "base/phrases.h"
#include "report/difference_text.h"

namespace samegrind {

std::string with_sign(Amount amount) { return (amount < 0 ? "" : "+") + with_commas(amount); }

std::string describe(const StackFrame& frame) {
  if (frame.source.line == 0) return frame.function + " (no line; build with -g)";
  return fmt::format("{} ({}:{})", frame.function, frame.source.file, frame.source.line);
}

std::string describe(const GrownCall& call, const GrownLine& grown, const Growth& growth) {
  const bool is_elsewhere = call.source != grown.place.source && call.source.line != 0;
  const std::string place = !is_elsewhere ? ""
                            : call.source.file == grown.place.source.file
                                ? fmt::format(" on line {}", call.source.line)
                                : fmt::format(" at {}:{}", call.source.file, call.source.line);
  const auto counts = [&](const Change& change) {
    return growth.has_baseline_lines && change.changed() ? describe(change)
                                                         : with_commas(change.after);
  };
  const bool is_one = call.count.after == 1 && !(growth.has_baseline_lines && call.count.changed());
  return fmt::format("{}{}: {} call{}, {} {}", call.callee, place, counts(call.count),
                     is_one ? "" : "s", counts(call.cost), growth.metric);
}

std::string parties_text(const Growth& growth) {
  Strings parts;
  for (size_t i = 0; i < growth.parties.size(); ++i) {
    const Change& party = growth.parties[i];
    parts.push_back(fmt::format("{} {}", party_names.at(i),
                                growth.has_baseline_lines ? with_sign(party.after - party.before)
                                                          : with_commas(party.after)));
  }
  return (growth.has_baseline_lines || parts.empty() ? "" : "now: ") + join(parts, ", ");
}

std::vector<const GrownLine*> largest_lines(const Growth& growth) {
  constexpr size_t most = 3;
  std::vector<const GrownLine*> grown_lines;
  for (const GrownLine& grown : growth.grown_lines) {
    if (grown_lines.size() < most &&
        magnitude(grown.growth) * 20 >= magnitude(growth.grown_lines[0].growth))
      grown_lines.push_back(&grown);
  }
  return grown_lines;
}

Strings details_of(const Growth& growth) {
  Strings lines;
  if (!growth.parties.empty()) lines.push_back(parties_text(growth));
  if (growth.waived != 0)
    lines.push_back(with_sign(growth.waived) + " is waived, but the rest is still too much");
  if (!growth.has_baseline_lines && !growth.grown_lines.empty())
    lines.emplace_back("the most expensive lines now, which need not be those that grew:");
  Amount rest = growth.total.after - growth.total.before - growth.waived;
  for (const GrownLine* grown : largest_lines(growth)) {
    rest -= grown->growth;
    lines.push_back(fmt::format(
        "{}: {}", describe(grown->place),
        growth.has_baseline_lines ? with_sign(grown->growth) : with_commas(grown->growth)));
    for (const GrownCall& call : grown->calls)
      lines.push_back("  " + describe(call, *grown, growth));
    if (grown->edit)
      lines.push_back("  this line is as before; the nearest edit is in " + describe(*grown->edit));
  }
  if (growth.has_baseline_lines && !growth.grown_lines.empty() &&
      magnitude(rest) * 100 > growth.total.size())
    lines.push_back("all other code: " + with_sign(rest));
  return lines;
}

}  // namespace samegrind
