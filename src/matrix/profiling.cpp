#include "matrix/profiling.h"

#include <tbb/parallel_for.h>

#include "base/error.h"
#include "matrix/retention.h"
#include "matrix/run_checks.h"
#include "process/interrupt.h"

namespace samegrind {
namespace {

class RunMaker {
 public:
  RunMaker(const Profiling& profiling, std::map<std::string, Measurement> kept)
      : in_(profiling), plan_(profiling.plan), kept_(std::move(kept)) {}

  std::vector<SettingSummary> make_all() {
    std::vector<size_t> usual;
    for (size_t position = 0; position < plan_.runs_of_shard(); ++position) {
      if (!in_.optional.has(position)) usual.push_back(position);
    }
    if (!make(usual)) return {};

    std::vector<size_t> wanted = in_.optional.wanted();
    std::set<size_t> indexes;
    for (const size_t position : wanted) indexes.insert(planned_at(position).setting);
    std::vector<Setting> models;
    models.reserve(indexes.size());
    for (const size_t index : indexes) models.push_back(plan_.settings()[index]);
    std::map<std::string, std::string> unavailable;
    try {
      unavailable = in_.verifier.unavailable(models);
    } catch (const Error&) {
      if (interrupt_signal() == 0) throw;
      return {};
    }
    std::erase_if(wanted, [&](size_t position) {
      const std::string* reason =
          find_value(unavailable, plan_.settings()[planned_at(position).setting].name);
      if (reason != nullptr) leave_out(position, std::make_shared<const RunInputs>(), {*reason});
      return reason != nullptr;
    });
    make(wanted);
    return in_.verifier.verify(models);
  }

 private:
  [[nodiscard]] PlannedRun planned_at(size_t position) const {
    return plan_.run(plan_.first_run() + position);
  }

  [[nodiscard]] bool can_run(size_t position) const {
    return plan_.programs()[planned_at(position).program].program->can_run();
  }

  /// Null if it is to be made now.
  Measurement* kept_at(size_t position) {
    const auto it = kept_.find(plan_.folder_of(planned_at(position)));
    // An optional run that was not made may be asked for now.
    return it == kept_.end() || (it->second.left_out && it->second.profiles.empty()) ? nullptr
                                                                                     : &it->second;
  }

  /// Returns false after an interrupt.
  bool make(std::vector<size_t> positions) {
    std::vector<size_t> ready;
    std::erase_if(positions, [&](size_t position) {
      if (can_run(position) && kept_at(position) == nullptr) return false;
      ready.push_back(position);
      return true;
    });
    tbb::parallel_for(size_t{0}, ready.size(), [&](size_t i) {
      const size_t position = ready[i];
      if (can_run(position)) return add(position, std::move(*kept_at(position)));
      Measurement run = plan_.stand_in(planned_at(position), in_.results);
      in_.journal.add(run);
      add(position, std::move(run));
    });
    if (!warm_up(positions)) return false;
    const auto describe = [&](size_t i) {
      return plan_.describe(planned_at(positions[i]), in_.profiler, in_.results);
    };
    const auto use = [&](size_t i, Measurement run, const RunFiles& files) {
      check(positions[i], std::move(run), files);
    };
    return in_.executor.measure({positions.size(), describe, use}) && interrupt_signal() == 0;
  }

  /// The pin `file-state`: a run that does not count comes first, so that each that does finds what
  /// a run leaves behind.
  bool warm_up(const std::vector<size_t>& positions) {
    std::vector<PlannedRun> firsts;
    for (const size_t position : positions) {
      const PlannedRun run = planned_at(position);
      if (plan_.programs()[run.program].program->pins.has(Source::file_state) &&
          (firsts.empty() || firsts.back().program != run.program))
        firsts.push_back(run);
    }
    const auto describe = [&](size_t i) {
      return plan_.describe(firsts[i], in_.profiler, in_.results);
    };
    const auto discard = [&](size_t /*index*/, const Measurement& run, const RunFiles& /*files*/) {
      in_.results.remove_run(run.folder);
    };
    return in_.executor.measure({firsts.size(), describe, discard});
  }

  void check(size_t position, Measurement run, const RunFiles& files) {
    const PlannedRun planned = planned_at(position);
    const PlannedProgram& program = plan_.programs()[planned.program];
    run.key = in_.identity.key_of(planned);
    run.inputs =
        std::make_shared<const RunInputs>(in_.identity.inputs_of(planned.program, files.objects));
    check_single_run(program, files, in_.executor.symbolizer(), run);
    if (run.usable) in_.costs.record(*program.program, files, run);
    // A scheduler signals every process of a job, so a failure may be the interrupt's own work.
    if (interrupt_signal() != 0 && !run.usable) return;
    list_files(run);
    in_.journal.add(run);
    add(position, std::move(run));
  }

  void add(size_t position, Measurement run) {
    for (const size_t needless : in_.optional.decide_by(position, run))
      leave_out(needless, run.inputs, {});
    in_.progress.add(position, std::move(run));
  }

  /// `inputs` are those of the run that decided it, so that `--resume` keeps or drops both.
  void leave_out(size_t position, std::shared_ptr<const RunInputs> inputs, Strings notices) {
    Measurement run = plan_.stand_in(planned_at(position), in_.results);
    run.key = in_.identity.key_of(planned_at(position));
    run.inputs = std::move(inputs);
    run.notices = std::move(notices);
    if (!kept_.contains(run.folder)) in_.journal.add(run);
    in_.progress.add(position, std::move(run));
  }

  const Profiling& in_;
  const Plan& plan_;
  std::map<std::string, Measurement> kept_;
};

}  // namespace

std::vector<SettingSummary> make_runs(const Profiling& profiling,
                                      std::map<std::string, Measurement> kept) {
  return RunMaker(profiling, std::move(kept)).make_all();
}

}  // namespace samegrind
