#include "runs/cases/expansion.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/phrases.h"
#include "engine/executor.h"
#include "runs/cases/ctest.h"
#include "runs/cases/regions.h"
#include "runs/cases/tests.h"

namespace samegrind {

ExpandedSuite expand_suite(Suite suite, const Strings& selected, Executor& executor) {
  Cases wholes;
  for (const Program& program : suite.programs) wholes.emplace_back(program);
  if (suite.discovery) {
    for (Case& test : ctest_cases(suite, selected, true, executor))
      wholes.push_back(std::move(test));
  }
  const std::vector<size_t> chosen = chosen_programs(wholes, selected);
  ExpandedSuite expanded{.settings = suite.settings};
  std::set<std::string> keys;
  for (size_t i = 0; i < wholes.size(); ++i) {
    const Case& whole = wholes[i];
    const auto divide = whole.program->region.empty() ? tests_of : regions_of;
    const bool is_divided = whole.can_run() && whole.program->has_cases() &&
                            std::binary_search(chosen.begin(), chosen.end(), i);
    for (Case& subject : is_divided ? divide(suite, whole, executor) : Cases{whole}) {
      if (!keys.insert(subject.key()).second)
        throw input_error(fmt::format(
            "a program and a measurement would both be stored as {}; rename the program",
            in_quotes(subject.key())));
      expanded.cases.push_back(std::move(subject));
    }
  }
  expanded.written = std::move(suite);
  return expanded;
}

}  // namespace samegrind
