// samegrind-tracer OPTIONS -- PROFILER ARGUMENTS, with the options of `read_options` below.
//
// This process becomes the profiler, so its id, its parent, its signals and its ending are the
// profiler's own. The tracing is done by a grandchild, which the program cannot wait for.
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "engine/tracer/filter.h"
#include "engine/tracer/instructions.h"
#include "engine/tracer/tracer.h"
#include "model/tracer_log.h"

namespace samegrind::tracer {
namespace {

/// As `env` and `timeout` have it.
constexpr int own_failure = 125;

[[noreturn]] void fail(const std::string& what, int error = errno) {
  throw std::system_error(error, std::generic_category(), what);
}

/// Returns the command that follows the options.
char** read_options(char** words, Steering& steering) {
  for (; *words != nullptr && std::string_view(*words) != "--"; ++words) {
    const std::string word = *words;
    const std::string value = word.substr(word.find('=') + 1);
    const auto number = static_cast<uint32_t>(std::strtoul(value.c_str(), nullptr, 10));
    if (word.starts_with("--cpu=") && cpu_model_named(value) != nullptr) {
      steering.cpu = cpu_model_named(value);
    } else if (word.starts_with("--pin=")) {
      steering.pinned = number;
    } else if (word.starts_with("--vary=")) {
      steering.varied = number;
    } else if (word.starts_with("--variant=")) {
      steering.variant = number;
    } else if (word.starts_with("--schedule=")) {
      steering.schedule = number;
    } else if (word == "--slow-clock") {
      steering.has_slow_clock = true;
    } else if (word == "--watch-files") {
      steering.watches_files = true;
    } else if (word.starts_with("--hide=")) {
      steering.hidden.push_back(value);
    } else if (word.starts_with("--stand-ins=")) {
      steering.stand_ins = value;
    } else if (word.starts_with("--read-only=")) {
      steering.read_only = value;
    } else if (word.starts_with("--serve=")) {
      steering.served[value.substr(value.find('=') + 1)] = value.substr(0, value.find('='));
    } else if (word.starts_with("--log=")) {
      steering.log = value;
    } else {
      throw std::runtime_error("unknown option " + word);
    }
  }
  // Time-outs are part of a schedule.
  if (steering.pins(VARY_THREAD_SCHEDULE)) steering.pinned |= mask_of(VARY_TIME);
  if (*words == nullptr || words[1] == nullptr) throw std::runtime_error("no command after --");
  return words + 1;
}

/// The two processes take turns: each sends a number, and waits for the other's.
int exchange(int channel, int number) {
  int answer = 0;
  if (send(channel, &number, sizeof number, MSG_NOSIGNAL) < 0 ||
      recv(channel, &answer, sizeof answer, MSG_WAITALL) != sizeof answer)
    return ECHILD;
  return answer;
}

/// It stays in the run's process group, so whatever kills that kills it too.
[[noreturn]] void trace(Tracer& tracer, int channel) {
  // After SIGTERM the profiler still writes its profile, and needs us for that.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  exchange(channel, getpid());
  const int error = tracer.attach();
  send(channel, &error, sizeof error, MSG_NOSIGNAL);
  for (const int fd : {channel, STDIN_FILENO, STDOUT_FILENO}) close(fd);
  if (error == 0) tracer.follow();
  _exit(0);
}

void become_traced(const Steering& steering) {
  Tracer tracer(steering, getpid(), getppid());
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail("cannot make a socket");
  const pid_t child = fork();
  if (child == 0) {
    close(ends[0]);
    if (fork() == 0) trace(tracer, ends[1]);
    _exit(0);
  }
  close(ends[1]);
  pid_t grandchild = 0;
  if (child < 0 || waitpid(child, nullptr, 0) != child ||
      recv(ends[0], &grandchild, sizeof grandchild, MSG_WAITALL) != sizeof grandchild)
    fail("cannot start a process", EAGAIN);
  // Where only ancestors may trace, as on Ubuntu, this makes an exception. Elsewhere it fails.
  prctl(PR_SET_PTRACER, grandchild);
  if (const int error = exchange(ends[0], 0); error != 0) fail("tracing is forbidden here", error);
  if (steering.pins(VARY_TIME)) trap_cycle_counter();
  if (const Filter filter = tracer.filter(); filter.stops_others || !filter.numbers.empty())
    install_filter(filter);
}

}  // namespace
}  // namespace samegrind::tracer

int main(int /*argc*/, char** argv) {
  using namespace samegrind::tracer;
  Steering steering;
  try {
    char** command = read_options(argv + 1, steering);
    if (steering.cpu != nullptr) require_host_for(*steering.cpu);
    become_traced(steering);
    execv(command[0], command);
    fail(std::string("cannot start ") + command[0]);
  } catch (const std::exception& error) {
    // The grandchild comes here too, and the kernel then kills all that it traced.
    steering.say(samegrind::tracer_log::error, error.what());
    return own_failure;
  }
}
