// The task graph of a run:
//
//   admit -> profile -> parse -> symbolize -> check -> record -> judge cell -> judge program
//     ^                                                  |
//     +--------------------------------------------------+
//
// `profile` is an async node: it hands the command to the supervisor and returns, so no worker
// waits for a child and analysis overlaps profiling. Each recorded run admits one more, which
// bounds the profiles in memory without a limiter_node (that hangs in oneTBB 2021.5). A run that
// is taken over from an earlier attempt goes straight from `admit` to `record`.
//
// No exception may leave a node: it would cancel the graph, whose wait would then last until the
// last child ended. So the first one is kept, stops the children, and is thrown again at the end.
#include "runner/graph.h"

#include <tbb/flow_graph.h>

#include <atomic>
#include <exception>

#include "base/files.h"
#include "base/keys.h"
#include "process/interrupt.h"
#include "runner/machine_facts.h"
#include "runner/retention.h"

namespace samegrind {
namespace {

namespace flow = tbb::flow;

struct Work {
  explicit Work(size_t run) : index(run) {}

  size_t index;
  /// Missing for a run that is taken over.
  std::optional<RunAnalysis> analysis;
  RunResult result;
};
using Message = std::shared_ptr<Work>;

class Graph {
 public:
  explicit Graph(const GraphInput& input)
      : in_(input),
        plan_(input.workshop.plan),
        outcome_(plan_),
        cells_(plan_.runs_of_shard() / plan_.repeats()),
        mentions_(plan_.programs().size()) {
    for (size_t i = 0; i < plan_.programs().size(); ++i) cells_left_.push_back(plan_.cells_of(i));
    flow::make_edge(profile_, parse_);
    flow::make_edge(parse_, symbolize_);
    flow::make_edge(symbolize_, check_);
    flow::make_edge(check_, record_);
    flow::make_edge(judge_cell_, join_cells_);
  }

  MatrixOutcome run(size_t window) {
    for (size_t i = 0; i < window; ++i) admit_.try_put({});
    graph_.wait_for_all();
    if (failure_) std::rethrow_exception(failure_);
    for (size_t i = 0; i < cells_left_.size(); ++i) {
      if (cells_left_[i] > 0) keep_first_mentions(outcome_.runs_of(plan_, i));
    }
    return std::move(outcome_);
  }

 private:
  using ProfileNode = flow::async_node<size_t, Message>;

  template <typename Step>
  void guarded(Step step) {
    try {
      if (!failed_) step();
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
      in_.supervisor.cancel();
    }
  }

  template <typename Step>
  std::function<Message(const Message&)> stage(Step step) {
    return [this, step](const Message& work) {
      guarded([&] { step(*work); });
      return work;
    };
  }

  void admit() {
    if (admitted_ == plan_.runs_of_shard()) return;
    const size_t index = plan_.first_run() + admitted_++;
    const auto earlier = in_.earlier.runs.find(plan_.folder_of(plan_.run(index)));
    if (earlier == in_.earlier.runs.end()) {
      profile_.try_put(index);
      return;
    }
    const auto work = std::make_shared<Work>(index);
    work->result = std::move(earlier->second);
    record_.try_put(work);
  }

  void profile(size_t index, ProfileNode::gateway_type& gateway) {
    guarded([&] {
      const Workshop& workshop = in_.workshop;
      const PlannedRun run = plan_.run(index);
      workshop.results.make_run(plan_.folder_of(run));
      Command command = plan_.command_of(run, workshop.profiler, workshop.results);
      gateway.reserve_wait();
      in_.supervisor.submit(std::move(command), [this, index, &gateway](const Ending& ending) {
        if (ending.kind != Ending::Kind::cancelled) {
          const auto work = std::make_shared<Work>(index);
          work->analysis.emplace(in_.workshop, index, ending);
          gateway.try_put(work);
        }
        gateway.release_wait();
      });
    });
  }

  void record(Work& work) {
    // A scheduler signals every process of a job, so a failure may be the interrupt's own work.
    if (interrupt_signal() != 0 && work.analysis && !work.result.observation) return;
    const size_t position = work.index - plan_.first_run();
    const size_t cell = position / plan_.repeats();
    const size_t program = plan_.run(work.index).program;
    RunResult& result = outcome_.runs[position] = std::move(work.result);
    mentions_[program].filter(position, result.findings);
    if (work.analysis) in_.journal.add(result);
    if (plan_.suite().keep != Keep::all) {
      if (const auto repeat = cells_[cell].duplicates.add(result, plan_.programs()[program].policy))
        drop_files(outcome_.runs[cell * plan_.repeats() + *repeat], in_.workshop.results);
    }
    in_.observe(++outcome_.finished_runs, result.summary);
    admit_.try_put({});
    if (++cells_[cell].finished == plan_.repeats()) judge_cell_.try_put(cell);
  }

  /// Its comparisons stand, and the files that would explain them may be gone.
  [[nodiscard]] const ProgramRecord* earlier_verdict(size_t program) const {
    return find_value(in_.earlier.programs, plan_.programs()[program].program->name);
  }

  size_t judge(size_t cell) {
    const size_t position = cell * plan_.repeats();
    const size_t program = plan_.run(plan_.first_run() + position).program;
    const size_t own_cell =
        (plan_.first_run() + position - plan_.first_run_of(program)) / plan_.repeats();
    guarded([&] {
      const ProgramRecord* earlier = earlier_verdict(program);
      outcome_.programs[program].cells[own_cell] =
          earlier != nullptr
              ? earlier->result.cells.at(own_cell)
              : judge_cell(plan_.programs()[program],
                           usable_runs(std::span(outcome_.runs).subspan(position, plan_.repeats())),
                           evidence_);
    });
    return program;
  }

  void judge_whole(size_t program) {
    const PlannedProgram& planned = plan_.programs()[program];
    const std::span<RunResult> runs = outcome_.runs_of(plan_, program);
    const Runs usable = usable_runs(runs);
    const ProgramRecord* earlier = earlier_verdict(program);
    ProgramResult& result = outcome_.programs[program];
    keep_first_mentions(runs);
    result.comparison = earlier != nullptr ? earlier->result.comparison
                                           : compare_settings(planned, usable, evidence_);
    result.facts = facts_of(in_.workshop, planned, usable, in_.cpu);
    result.notices = limits_of(planned, usable);
    in_.gate.judge(plan_, program, usable, findings_so_far(runs, result), result);

    Runs all;
    for (const RunResult& run : runs) all.push_back(&run);
    ProgramRecord record{planned.program->name, key_of_runs(all), result};
    if (plan_.spans_shards(program)) {
      record.goldens = in_.gate.files()[program];
      if (planned.policy.level_of(Check::cpu_invariance) != Level::off)
        in_.journal.add(record.name, origins_of(in_.workshop, usable));
    }
    in_.journal.add(record);
    // `merge` needs the files to explain a difference from another shard.
    if (!plan_.spans_shards(program))
      drop_unwanted_files(plan_.suite().keep, runs, result, in_.workshop.results);
  }

  struct CellState {
    size_t finished = 0;
    Duplicates duplicates;
  };

  const GraphInput& in_;
  const Plan& plan_;
  const Evidence evidence_ = evidence_of(in_.workshop);
  MatrixOutcome outcome_;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;

  // Each of these belongs to one serial node.
  size_t admitted_ = 0;
  std::vector<CellState> cells_;
  std::vector<FirstMentions> mentions_;
  std::vector<size_t> cells_left_;

  flow::graph graph_;
  flow::function_node<flow::continue_msg> admit_{graph_, flow::serial,
                                                 [this](flow::continue_msg) { admit(); }};
  ProfileNode profile_{
      graph_, flow::serial,
      [this](size_t index, ProfileNode::gateway_type& gateway) { profile(index, gateway); }};
  flow::function_node<Message, Message> parse_{graph_, flow::unlimited,
                                               stage([](Work& work) { work.analysis->parse(); })};
  flow::function_node<Message, Message> symbolize_{
      graph_, flow::unlimited, stage([](Work& work) { work.analysis->symbolize(); })};
  flow::function_node<Message, Message> check_{
      graph_, flow::unlimited, stage([](Work& work) { work.result = work.analysis->check(); })};
  flow::function_node<Message, Message> record_{graph_, flow::serial,
                                                stage([this](Work& work) { record(work); })};
  flow::function_node<size_t, size_t> judge_cell_{graph_, flow::unlimited,
                                                  [this](size_t cell) { return judge(cell); }};
  flow::function_node<size_t> join_cells_{graph_, flow::serial, [this](size_t program) {
                                            if (--cells_left_[program] == 0)
                                              judge_program_.try_put(program);
                                          }};
  flow::function_node<size_t> judge_program_{
      graph_, flow::unlimited, [this](size_t program) { guarded([&] { judge_whole(program); }); }};
};

}  // namespace

MatrixOutcome run_graph(const GraphInput& input) {
  // As many again may wait or be analysed, so that a child's end never leaves a core idle.
  return Graph(input).run(size_t{2} * input.jobs + 1);
}

}  // namespace samegrind
