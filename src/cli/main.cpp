// The state of the process, and its exit status.
#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <csignal>

#include "base/process/interrupt.h"
#include "cli/commands/common.h"
#include "cli/parser.h"

namespace samegrind {
namespace {

ExitStatus run_guarded(int argc, char** argv) {
  try {
    return dispatch(argv[0], Strings(argv + 1, argv + argc));
  } catch (const Error& error) {
    print_diagnostic(error.what());
    return error.status();
  } catch (const std::bad_alloc&) {
    print_diagnostic("out of memory");
  } catch (const std::exception& error) {
    print_diagnostic(error.what());
  }
  return ExitStatus::unfinished;
}

}  // namespace
}  // namespace samegrind

int main(int argc, char** argv) {
  // These are then errors like any other, and the children still get stopped.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // If a standard stream is closed, a file would get its number and be printed into.
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/", O_PATH);
  }
  // Each run's analysis would otherwise get its memory from the kernel anew.
  mallopt(M_TOP_PAD, 16 << 20);
  const auto status = static_cast<int>(samegrind::run_guarded(argc, argv));
  const int signal = samegrind::interrupt_signal();
  return signal != 0 ? 128 + signal : status;
}
