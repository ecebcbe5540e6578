// The task graph:
//
//   admit -> start -> parse -> symbolize -> use
//     ^                                      |
//     +--------------------------------------+
//
// `start` is an async node: it hands the command to the supervisor and returns, so no worker waits
// for a child and analysis overlaps profiling. Each finished task admits one more, which bounds the
// profiles in memory without a limiter_node (that hangs in oneTBB 2021.5). A helper command takes
// the same way, with nothing to parse.
//
// No exception may leave a node: it would cancel the graph, whose wait would then last until the
// last child ended. So the first one is kept, stops the children, and is thrown again at the end.
#include "engine/executor.h"

#include <tbb/flow_graph.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <memory>

#include "base/error.h"
#include "base/process/interrupt.h"
#include "base/process/tool.h"
#include "engine/engine.h"

namespace samegrind {
namespace {

bool has_step(const std::vector<Command>& steps, const Command& step) {
  return std::ranges::find(steps, step) != steps.end();
}

bool builds_on(const Fixture& next, const Fixture& present) {
  const auto is_kept = [&](const Command& step) {
    return has_step(next.set_up, step) || has_step(next.clean_up, step);
  };
  return !present.lasts_one_run && !next.lasts_one_run &&
         std::ranges::all_of(present.set_up, is_kept) &&
         std::ranges::all_of(present.clean_up, is_kept);
}

}  // namespace

struct Executor::Task {
  size_t index = 0;
  Command command;
  /// Missing for a helper command.
  std::optional<Job> run;
  Ending ending;
  std::vector<Collected> collected;
  /// Another task has taken its place.
  bool is_replaced = false;
};

class Executor::Graph {
 public:
  /// `prepare` fills in a task, or returns false to pass it over.
  Graph(Executor& executor, size_t size, std::function<bool(Task&)> prepare,
        std::function<void(Task&)> use)
      : executor_(executor), size_(size), prepare_(std::move(prepare)), use_(std::move(use)) {
    tbb::flow::make_edge(start_node_, parse_node_);
    tbb::flow::make_edge(parse_node_, symbolize_node_);
    tbb::flow::make_edge(symbolize_node_, use_node_);
  }

  /// Returns false if a task was cancelled.
  bool run(size_t window) {
    do {
      const Message first = std::exchange(held_, nullptr);
      if (first) {
        executor_.switch_fixture(first->command.fixture);
        start_node_.try_put(first);
      }
      for (size_t i = first ? 1 : 0; i < std::min(window, size_); ++i) admit_node_.try_put(nullptr);
      graph_.wait_for_all();
    } while (held_ && !failed_ && !cancelled_);
    if (failure_) std::rethrow_exception(failure_);
    return !cancelled_;
  }

 private:
  using Message = std::shared_ptr<Task>;
  using Node = tbb::flow::function_node<Message, Message>;
  using StartNode = tbb::flow::async_node<Message, Message>;

  std::function<Message(const Message&)> guarded(void (Graph::*step)(Task*)) {
    return [this, step](const Message& task) {
      try {
        if (!failed_ && !(task && task->is_replaced)) (this->*step)(task.get());
      } catch (...) {
        if (!failed_.exchange(true)) failure_ = std::current_exception();
        executor_.cancel();
      }
      return task;
    };
  }

  void admit(Task* /*none*/) {
    while (admitted_ < size_ && !held_) {
      const auto task = std::make_shared<Task>();
      task->index = admitted_++;
      if (!prepare_(*task)) continue;
      // A helper command without a fixture does not mind another's.
      const Fixture* needed = task->command.fixture.get();
      if ((task->run || needed != nullptr) &&
          (needed != executor_.fixture_.get() || (needed != nullptr && needed->lasts_one_run))) {
        held_ = task;
      } else {
        start_node_.try_put(task);
      }
      return;
    }
  }

  void start(const Message& task, StartNode::gateway_type& gateway) {
    gateway.reserve_wait();
    const auto done = [this, task, &gateway](const Ending& ending) {
      task->ending = ending;
      if (ending.kind == Ending::Kind::cancelled) {
        cancelled_ = true;
      } else {
        gateway.try_put(task);
      }
      gateway.release_wait();
    };
    executor_.start(task->command, task->run ? &*task->run : nullptr, done);
  }

  void parse(Task* task) {
    if (!task->run) return;
    const Engine& engine = *task->run->engine;
    std::optional<Job> other = engine.replacement(*task->run, task->ending);
    if (!other) {
      task->collected = engine.collect(*task->run, task->ending);
      return;
    }
    const auto again = std::make_shared<Task>(Task{task->index, engine.prepare(*other), other});
    task->is_replaced = true;
    start_node_.try_put(again);
  }

  void symbolize(Task* task) {
    for (auto& [sample, files] : task->collected) {
      if (sample.is_usable())
        count_run(*task->run.value().program, executor_.symbolizer(), files, sample);
    }
  }

  void use(Task* task) {
    use_(*task);
    admit_node_.try_put(nullptr);
  }

  Executor& executor_;
  const size_t size_;
  const std::function<bool(Task&)> prepare_;
  const std::function<void(Task&)> use_;
  size_t admitted_ = 0;
  /// It needs another fixture, so it waits until all earlier tasks have ended.
  Message held_;
  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;

  tbb::flow::graph graph_;
  Node admit_node_{graph_, tbb::flow::serial, guarded(&Graph::admit)};
  StartNode start_node_{
      graph_, tbb::flow::serial,
      [this](const Message& task, StartNode::gateway_type& gateway) { start(task, gateway); }};
  Node parse_node_{graph_, tbb::flow::unlimited, guarded(&Graph::parse)};
  Node symbolize_node_{graph_, tbb::flow::unlimited, guarded(&Graph::symbolize)};
  Node use_node_{graph_, tbb::flow::unlimited, guarded(&Graph::use)};
};

std::vector<ServedFile> Executor::served_for(const Job& run) {
  // A process that is not profiled may need a privilege, which none gains under the tracer.
  if (run.profiler->tracer.empty() || run.skips_children()) return {};
  return debug_files_.served_for(*run.program, run.library_debug);
}

bool Executor::measure(const JobBatch& batch) {
  const auto prepare = [&](Task& task) {
    task.run = batch.describe(task.index);
    if (!task.run) return false;
    Job& run = *task.run;
    run.served = served_for(run);
    task.command = run.engine->prepare(run);
    return true;
  };
  const auto use = [&](Task& task) {
    for (auto& [sample, files] : task.collected) batch.use(task.index, std::move(sample), files);
  };
  // As many again may wait or be analysed, so that a child's end never leaves a core idle.
  return Graph(*this, batch.size, prepare, use)
      .run(std::min(batch.most_at_once, size_t{2} * jobs_ + 1));
}

std::vector<Ending> Executor::run_all(const std::vector<Command>& commands) {
  std::vector<Ending> endings(commands.size());
  const auto prepare = [&](Task& task) {
    task.command = commands[task.index];
    return true;
  };
  const auto use = [&](Task& task) { endings[task.index] = task.ending; };
  if (!Graph(*this, commands.size(), prepare, use).run(commands.size()))
    throw machine_error("interrupted");
  return endings;
}

// One fixture is set up at a time, and a run starts only under its own. So a test finds the same
// state whichever other tests are selected, in whatever order they run, and in any shard. A fixture
// that only adds to the present one builds on it; for any other, all is cleaned up first.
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
