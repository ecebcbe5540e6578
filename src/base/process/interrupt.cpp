#include "base/process/interrupt.h"

#include <sys/eventfd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <initializer_list>

namespace samegrind {
namespace {

std::atomic<int> caught_signal = 0;
std::atomic<int> signal_event = -1;

void on_signal(int signal) {
  const int saved = errno;
  int none = 0;
  caught_signal.compare_exchange_strong(none, signal);
  eventfd_write(signal_event, 1);
  errno = saved;
}

}  // namespace

void catch_interrupts() {
  if (signal_event >= 0) return;
  signal_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;  // Under nohup.
    action.sa_handler = on_signal;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
}

int interrupt_signal() { return caught_signal; }

int interrupt_fd() { return signal_event; }

}  // namespace samegrind
