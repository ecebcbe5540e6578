#include "tools/hunt/races.h"

#include "base/files.h"
#include "base/temporary.h"
#include "engine/crashes.h"
#include "model/function_names.h"

namespace samegrind {

std::optional<StackFrame> find_race(const TrialRunner& runner, const Trial& trial) {
  const TemporaryFolder folder;
  const Program& program = runner.hunted.program;
  const Profiler& profiler = runner.context.profiler;
  const std::string log = folder.path() + "/log";
  Command command{
      .words = {profiler.path, "--tool=helgrind", "--command-line-only=yes", "--vgdb=no",
                "--fair-sched=yes", "--history-level=none", "--fullpath-after=",
                "--trace-children=yes", "--log-file=" + replace_all(log, "%", "%%") + ".%p"},
      .environment = runner.hunted.describe({.as_is = true}, profiler).environment,
      .cwd = program.cwd,
      .stdin_path = program.stdin_path,
      .timeout = std::min(program.timeout,
                          std::chrono::duration_cast<std::chrono::milliseconds>(
                              5 * trial.measured.ending.duration + std::chrono::seconds(10)))};
  command.words.insert(command.words.end(), runner.hunted.subject.command.begin(),
                       runner.hunted.subject.command.end());
  runner.context.executor.run_all({command});
  for (const std::string& name : list_folder(folder.path())) {
    const std::string text = read_file(join_path(folder.path(), name), size_t{16} << 20U);
    for (size_t at = 0; (at = text.find("Possible data race", at)) != std::string::npos; ++at) {
      const size_t top = text.find("    at 0x", at);
      if (top == std::string::npos) break;
      StackFrame frame = frame_in(std::string_view(text).substr(top));
      // glibc's own files do not exist here, and Helgrind misreads much that is done there.
      if (!is_file(frame.source.file) || is_system_header(frame.source.file)) continue;
      frame.source.file = shown_path(normal_path(frame.source.file));
      return frame;
    }
  }
  return std::nullopt;
}

}  // namespace samegrind
