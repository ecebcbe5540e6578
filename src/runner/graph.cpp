// The task graph of a run:
//
//   admit -> profile -> parse -> symbolize -> check -> record -> judge cell -> judge program
//     ^                                                  |
//     +--------------------------------------------------+
//
// `profile` is an async node: it hands the command to the supervisor and returns, so no worker
// waits for a child and analysis overlaps profiling. Each recorded run admits one more, which
// bounds the profiles in memory without a limiter_node (that hangs in oneTBB 2021.5).
//
// No exception may leave a node: it would cancel the graph, whose wait would then last until the
// last child ended. So the first one is kept, stops the children, and is thrown again at the end.
#include "runner/graph.h"

#include <tbb/flow_graph.h>

#include <atomic>
#include <exception>

#include "base/files.h"
#include "runner/judge.h"

namespace samegrind {
namespace {

namespace flow = tbb::flow;

struct Work {
  Work(const Workshop& workshop, size_t run, const Ending& ending)
      : index(run), analysis(workshop, run, ending) {}

  size_t index;
  RunAnalysis analysis;
  RunResult result;
};
using Message = std::shared_ptr<Work>;

class Graph {
 public:
  Graph(const Workshop& workshop, const GoldenGate& gate, Supervisor& supervisor,
        const RunObserver& observe)
      : workshop_(workshop),
        plan_(workshop.plan),
        gate_(gate),
        supervisor_(supervisor),
        observe_(observe),
        admitted_(plan_.first_cell() * plan_.repeats()),
        runs_left_(plan_.cell_count(), plan_.repeats()) {
    for (size_t i = 0; i < plan_.programs().size(); ++i) cells_left_.push_back(plan_.cells_of(i));
    outcome_.runs.resize(plan_.size());
    outcome_.cells.resize(plan_.cell_count());
    outcome_.programs.resize(plan_.programs().size());
    flow::make_edge(profile_, parse_);
    flow::make_edge(parse_, symbolize_);
    flow::make_edge(symbolize_, check_);
    flow::make_edge(check_, record_);
    flow::make_edge(judge_cell_, join_cells_);
  }

  GraphOutcome run(size_t window) {
    for (size_t i = 0; i < window; ++i) admit_.try_put({});
    graph_.wait_for_all();
    if (failure_) std::rethrow_exception(failure_);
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
      supervisor_.cancel();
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
    if (admitted_ < plan_.end_cell() * plan_.repeats()) profile_.try_put(admitted_++);
  }

  void profile(size_t index, ProfileNode::gateway_type& gateway) {
    guarded([&] {
      const PlannedRun run = plan_.run(index);
      make_folders(workshop_.results.path_of(plan_.folder_of(run)));
      Command command = plan_.command_of(run, workshop_.profiler, workshop_.results);
      gateway.reserve_wait();
      supervisor_.submit(std::move(command), [this, index, &gateway](const Ending& ending) {
        if (ending.kind != Ending::Kind::cancelled) {
          gateway.try_put(std::make_shared<Work>(workshop_, index, ending));
        }
        gateway.release_wait();
      });
    });
  }

  void record(Work& work) {
    RunResult& result = outcome_.runs[work.index] = std::move(work.result);
    const size_t cell = work.index / plan_.repeats();
    // Most runs of a program say the same to its golden file, and so share one copy.
    if (result.golden && last_golden_ && *result.golden == *last_golden_)
      result.golden = last_golden_;
    last_golden_ = result.golden;
    observe_(++outcome_.finished_runs, result.summary);
    admit_.try_put({});
    if (--runs_left_[cell] == 0) judge_cell_.try_put(cell);
  }

  size_t judge(size_t cell) {
    const size_t program = cell / plan_.settings().size();
    guarded([&] {
      outcome_.cells[cell] =
          judge_cell(workshop_, program,
                     std::span(outcome_.runs).subspan(cell * plan_.repeats(), plan_.repeats()));
    });
    return program;
  }

  void judge_whole(size_t program) {
    const size_t cells = plan_.settings().size();
    const size_t runs = cells * plan_.repeats();
    guarded([&] {
      outcome_.programs[program] = judge_program(
          workshop_, gate_, program, std::span(outcome_.runs).subspan(program * runs, runs),
          std::span(outcome_.cells).subspan(program * cells, cells));
    });
  }

  const Workshop& workshop_;
  const Plan& plan_;
  const GoldenGate& gate_;
  Supervisor& supervisor_;
  const RunObserver& observe_;
  GraphOutcome outcome_;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;

  // Each of these belongs to one serial node.
  size_t admitted_;
  std::vector<size_t> runs_left_;
  std::shared_ptr<const GoldenPart> last_golden_;
  std::vector<size_t> cells_left_;

  flow::graph graph_;
  flow::function_node<flow::continue_msg> admit_{graph_, flow::serial,
                                                 [this](flow::continue_msg) { admit(); }};
  ProfileNode profile_{
      graph_, flow::serial,
      [this](size_t index, ProfileNode::gateway_type& gateway) { profile(index, gateway); }};
  flow::function_node<Message, Message> parse_{graph_, flow::unlimited,
                                               stage([](Work& work) { work.analysis.parse(); })};
  flow::function_node<Message, Message> symbolize_{
      graph_, flow::unlimited, stage([](Work& work) { work.analysis.symbolize(); })};
  flow::function_node<Message, Message> check_{
      graph_, flow::unlimited, stage([](Work& work) { work.result = work.analysis.check(); })};
  flow::function_node<Message, Message> record_{graph_, flow::serial,
                                                stage([this](Work& work) { record(work); })};
  flow::function_node<size_t, size_t> judge_cell_{graph_, flow::unlimited,
                                                  [this](size_t cell) { return judge(cell); }};
  flow::function_node<size_t> join_cells_{graph_, flow::serial, [this](size_t program) {
                                            if (--cells_left_[program] == 0)
                                              judge_program_.try_put(program);
                                          }};
  flow::function_node<size_t> judge_program_{graph_, flow::unlimited,
                                             [this](size_t program) { judge_whole(program); }};
};

}  // namespace

GraphOutcome run_graph(const Workshop& workshop, const GoldenGate& gate, Supervisor& supervisor,
                       unsigned jobs, const RunObserver& observe) {
  // As many again may wait or be analysed, so that a child's end never leaves a core idle.
  return Graph(workshop, gate, supervisor, observe).run(size_t{2} * jobs + 1);
}

}  // namespace samegrind
