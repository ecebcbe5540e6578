// One fixture is set up at a time, and a run starts only under its own. So a test finds the same
// state whichever other tests are selected, in whatever order they run, and in any shard. A fixture
// that only adds to the present one builds on it; for any other, all is cleaned up first.
#include <algorithm>

#include "base/error.h"
#include "base/process/interrupt.h"
#include "base/process/tool.h"
#include "engine/executor.h"

namespace samegrind {

namespace {

bool has_step(const std::vector<Command>& steps, const Command& step) {
  return std::find(steps.begin(), steps.end(), step) != steps.end();
}

bool builds_on(const Fixture& next, const Fixture& present) {
  const auto is_kept = [&](const Command& step) {
    return has_step(next.set_up, step) || has_step(next.clean_up, step);
  };
  return !present.lasts_one_run && !next.lasts_one_run &&
         std::all_of(present.set_up.begin(), present.set_up.end(), is_kept) &&
         std::all_of(present.clean_up.begin(), present.clean_up.end(), is_kept);
}

}  // namespace

void Executor::switch_fixture(std::shared_ptr<const Fixture> next, const StepCheck& check) try {
  const std::shared_ptr<const Fixture> present = std::exchange(fixture_, std::move(next));
  if (present && !(fixture_ && builds_on(*fixture_, *present))) {
    steps_done_.clear();
    for (const Command& step : present->clean_up) run_all({step});
  }
  for (size_t i = 0; fixture_ && i < fixture_->set_up.size(); ++i) {
    const Command& step = fixture_->set_up[i];
    if (has_step(steps_done_, step)) continue;
    steps_done_.push_back(step);
    const Printed printed = run_and_read(step, *this, Streams::joined);
    if (check && !check(i, printed)) return;
  }
} catch (const Error&) {
  // Nothing more can be run. The next command is cancelled too, and its caller deals with that.
  if (interrupt_signal() == 0) throw;
}

ProcessExecutor::~ProcessExecutor() {
  try {
    switch_fixture(nullptr);
  } catch (const std::exception&) {
    return;  // The error that has cancelled all commands is the one to report.
  }
}

}  // namespace samegrind
