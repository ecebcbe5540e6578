// An executor that starts no process: a script says what each run does, and a profile is written to
// match. All else, from reading that profile to the report, is the real code.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "judge/gate.h"
#include "support/sandbox.h"

namespace samegrind {

/// A function, as one caller calls it.
struct Call {
  /// "step@b.c" is a function of that name in another file.
  std::string name;
  /// Its own instructions in one call.
  uint64_t cost = 1;
  std::vector<Call> callees;
  uint64_t times = 1;
  bool in_library = false;
};

inline Call library(std::string name, uint64_t cost, std::vector<Call> callees = {}) {
  return {std::move(name), cost, std::move(callees), 1, true};
}

/// As Callgrind would write it. The functions that `split` names get two blocks.
std::string profile_text(const Call& main, const std::string& executable,
                         const Strings& split = {});

struct ScriptedRun {
  Call main = {"main"};
  std::string output;
  Ending ending;
  Strings split;
  /// Libraries' costs follow its length.
  pid_t pid = 100;
  /// The files that the tracer sees it read.
  Strings read;
};

using Script = std::function<ScriptedRun(const Job&)>;

class ScriptedExecutor final : public Executor {
 public:
  /// It acts as if it were interrupted once it has made `most` runs.
  explicit ScriptedExecutor(Script script, size_t most = SIZE_MAX, const Cache& cache = {})
      : Executor(2, cache), script_(std::move(script)), most_(most) {}

  /// As "program/setting/repeat", in the order in which they began.
  Strings started;

 private:
  void start(const Command& command, const Job* run, Supervisor::Done done) override;
  void cancel() override { most_ = 0; }

  Script script_;
  std::atomic<size_t> most_;
  /// Only git and `sh` are really run, for `--against`.
  std::optional<Supervisor> tools_;
};

/// A test with a suite of scripted programs, called p, q and r.
class Scripted : public Sandbox {
 protected:
  void SetUp() override;

  /// `programs` is the content of that map; each is given its command. Unless `top` has them, there
  /// is one setting, and `attribution` is off.
  void scripted_suite(const std::string& top,
                      const std::map<std::string, std::string>& programs = {{"p", ""}});
  /// `samegrind run`. `started` then has the runs that were made.
  Report run_suite(MatrixOptions options = {}, size_t most = SIZE_MAX);
  /// The folders of the runs whose profiles are on the disk, as "program/setting/repeat".
  [[nodiscard]] Strings kept(const std::string& out = "out") const;

  Script script = [](const Job&) { return ScriptedRun{}; };
  Suite loaded;
  Strings started;
};

/// All that a reader would take from it, but for the files that were kept.
Strings verdict_of(const Report& report);

/// One line for each finding: "error determinism p/a parse".
Strings summary_of_findings(const Report& report);

}  // namespace samegrind
