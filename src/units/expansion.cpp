#include "units/expansion.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/phrases.h"
#include "measure/executor.h"
#include "units/cases.h"
#include "units/ctest.h"
#include "units/regions.h"

namespace samegrind {

void expand_suite(Suite& suite, const Selection& selection, Executor& executor) {
  if (suite.discovery) add_ctest_programs(suite, selection.programs, true, executor);

  std::map<size_t, std::vector<Program>> divided;
  for (const size_t index : chosen_programs(suite, selection.programs)) {
    const Program& program = suite.programs[index];
    if (program.whole || !program.can_run() || !program.has_units()) continue;
    const auto whole = std::make_shared<const Program>(program);
    divided[index] = program.region.empty() ? cases_of(suite, program, executor)
                                            : regions_of(suite, program, executor);
    for (Program& unit : divided[index]) unit.whole = whole;
  }
  if (divided.empty()) return;

  std::vector<Program> programs;
  for (size_t i = 0; i < suite.programs.size(); ++i) {
    if (!divided.contains(i)) programs.push_back(std::move(suite.programs[i]));
    for (Program& unit : divided[i]) programs.push_back(std::move(unit));
  }
  suite.programs = std::move(programs);
  std::set<std::string> ids;
  for (const Program& program : suite.programs) {
    if (!ids.insert(program.id()).second)
      throw input_error(
          fmt::format("a program and a measurement would both be stored as {}; rename the program",
                      in_quotes(program.id())));
  }
}

std::map<std::string, Strings> units_in(const Suite& suite) {
  std::map<std::string, Strings> units;
  for (const Program& program : suite.programs) {
    Strings& names = units[program.name];
    if (!program.unit.name.empty() && !program.problem) names.push_back(program.unit.name);
  }
  return units;
}

}  // namespace samegrind
