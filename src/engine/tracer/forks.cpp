#include "engine/tracer/forks.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "engine/preload/start.h"
#include "engine/tracer/handlers.h"
#include "engine/tracer/injection.h"
#include "model/tracer_log.h"

namespace samegrind::tracer {
namespace {

namespace fs = std::filesystem;

/// The kernel then kills the program.
[[noreturn]] void refuse_forks() { _exit(0); }

/// pytest collects once for all its tests, so those expect to share the files that this has made,
/// and the programs that it has run. Their process id is pinned.
bool collects_tests(const Steering& steering) { return steering.fork_at == MOMENT_CHOICE; }

/// glibc keeps a thread's id so many bytes before its list of robust locks.
constexpr uint64_t id_before_locks = 16;

/// The descriptor of the file from which the profiler answers for /proc/self/cmdline.
int command_line_descriptor(const Task& task) {
  for (const fs::path& entry : fs::directory_iterator(task.path_of("fd"))) {
    if (link_target(entry).find("_cmdline_") != std::string::npos)
      return std::stoi(entry.filename());
  }
  refuse_forks();
}

uint64_t position_in(const Task& task, int fd) {
  return task.field("fdinfo/" + std::to_string(fd), "pos:", 10);
}

/// They are only stand-ins so far. A constructor that reads one crashes, and so ends this start.
void hide_arguments(const Task& task, StartUp& start, uint64_t words) {
  start.arguments = task.get<uint64_t>(words + sizeof words).value_or(0);
  for (uint64_t at = words + sizeof words; task.get<uint64_t>(at).value_or(0) != 0; at += sizeof at)
    task.write(at, bytes_of(uint64_t{1}));
  start.command_line = command_line_descriptor(task);
  fs::resize_file(task.path_of_descriptor(start.command_line), 0);
}

/// Except a file that it can only read, as glibc has its cache of conversions.
bool has_shared_memory(const Task& task) {
  std::istringstream maps(task.file("maps"));
  for (std::string range, rights, rest; maps >> range >> rights && std::getline(maps, rest);) {
    if (rights.ends_with('s') && (rights[1] == 'w' || rest.ends_with("(deleted)"))) return true;
  }
  return false;
}

/// Empty once samegrind has closed the channel.
std::vector<std::string> next_request() {
  // The last run may have been killed between a fork and the tracer's word of it.
  for (pollfd channel{FORK_CHANNEL, POLLIN, 0}; poll(&channel, 1, 200) == 0;)
    waitpid(-1, nullptr, WNOHANG | __WALL);
  const ssize_t size = recv(FORK_CHANNEL, nullptr, 0, MSG_PEEK | MSG_TRUNC);
  std::string bytes(static_cast<size_t>(std::max<ssize_t>(size, 0)), '\0');
  recv(FORK_CHANNEL, bytes.data(), bytes.size(), 0);
  std::vector<std::string> words;
  std::istringstream stream(bytes);
  for (std::string word; std::getline(stream, word, '\0');) words.push_back(word);
  return words;
}

}  // namespace

void note_moment(Call& call) {
  const uint64_t moment = call.argument(0) - FORK_MARK;
  if (moment >= MOMENTS) return;
  // Whoever else has loaded the library is told to go on.
  call.answer(1);
  const uint64_t pointer = call.task.call->registers.rsi;
  if (!call.run.start_up || call.process.number != 0) {
    if (moment == MOMENT_GOOGLETEST && moment == call.steering.fork_at && pointer != 0)
      call.steering.say(tracer_log::too_late, "");
    return;
  }
  StartUp& start = *call.run.start_up;
  if (moment == MOMENT_COUNTER) start.routine = pointer;
  if (moment == MOMENT_LOADED && call.steering.fork_at == MOMENT_MAIN)
    hide_arguments(call.task, start, pointer);
  if (moment != call.steering.fork_at) return;
  start.subject = pointer;
  call.answer(call.steering.drops_start_up ? FORK_AFTER_DUMP : FORK_WITH_COUNTS);
}

void hold_for_forks(Call& call) {
  // The profiler has passed the mark on.
  if (call.run.start_up && call.argument(3) == FORK_MARK) call.run.start_up->is_held = true;
}

void forbid_in_start_up(Call& call) {
  if (call.run.start_up) refuse_forks();
}

void forbid_unless_collecting(Call& call) {
  if (!collects_tests(call.steering)) forbid_in_start_up(call);
}

void forbid_changes_in_start_up(Call& call) {
  using Use = SystemCall::Path::Use;
  const SystemCall::Path& path = call.row.paths.at(0);
  const bool only_reads = path.use == Use::looks ||
                          (path.use == Use::opens && (call.int_argument(path.index + 1) &
                                                      (O_ACCMODE | O_CREAT | O_TRUNC)) == O_RDONLY);
  if (!only_reads) forbid_unless_collecting(call);
}

HeldStart::HeldStart(TracedRun& start)
    : start_(start),
      task_(start.tasks.begin()->second),
      stopped_(task_.registers()),
      link_(fs::path(start.steering.log).parent_path()),
      cwd_(link_target(task_.path_of("cwd"))),
      said_(start.steering.said) {
  syscall(SYS_get_robust_list, task_.tid, &locks_, &size_of_locks_);
  const StartUp& facts = start.start_up.value();
  if (start.tasks.size() != 1 || task_.process->threads != 0 || has_shared_memory(task_) ||
      task_.get<pid_t>(locks_ - id_before_locks) != task_.tid)
    refuse_forks();
  check_descriptors();
  // The profiler goes back to the start of that file for each reader.
  if (start.steering.fork_at == MOMENT_MAIN && position_in(task_, facts.command_line) == 0)
    refuse_forks();
  if (start.steering.fork_at == MOMENT_GOOGLETEST && tests_.emplace(task_, facts.subject).empty())
    refuse_forks();
}

/// Copies would share the position in any open file.
void HeldStart::check_descriptors() {
  constexpr rlim_t kept_by_profiler = 12;
  rlimit limit{};
  prlimit(task_.tid, RLIMIT_NOFILE, nullptr, &limit);
  for (size_t fd = 0; fd < start_.streams.size(); ++fd) {
    if (link_target(task_.path_of_descriptor(static_cast<int>(fd))) != start_.streams.at(fd))
      refuse_forks();
  }
  if (position_in(task_, STDIN_FILENO) != 0) refuse_forks();
  for (const fs::path& entry : fs::directory_iterator(task_.path_of("fd"))) {
    const uint64_t fd = std::stoul(entry.filename());
    if (fd < start_.streams.size() || fd >= limit.rlim_cur - kept_by_profiler) continue;
    const bool is_for_output =
        (task_.field("fdinfo/" + std::to_string(fd), "flags:", 8) & O_ACCMODE) == O_WRONLY;
    if (link_target(entry).ends_with(".raw." + std::to_string(task_.tid))) {
      logs_.push_back(fd);
    } else if (!collects_tests(start_.steering) ||
               !(is_for_output || fs::is_character_file(entry))) {
      refuse_forks();
    }
  }
}

pid_t HeldStart::next() {
  for (std::vector<std::string> request; (request = next_request()).size() >= 2;) {
    const pid_t child = !tests_ || tests_->has(request[1]) ? fork(request) : 0;
    send(FORK_CHANNEL, &child, sizeof child, MSG_NOSIGNAL);
    if (child != 0) return child;
  }
  return 0;
}

pid_t HeldStart::fork(const std::vector<std::string>& request) {
  fs::remove(link_);
  fs::create_directory_symlink(request[0], link_);
  start_.steering.said = said_;
  std::ofstream log(start_.steering.log);
  for (const std::string& line : said_) log << line;

  call_routine(task_, stopped_, start_.start_up.value().routine);
  // It becomes samegrind's own child, and the leader of a group, as after a start of its own.
  constexpr uint64_t flags = CLONE_PARENT | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID | SIGCHLD;
  const int64_t id = make_call(task_, stopped_, SYS_clone, {flags, 0, 0, locks_ - id_before_locks});
  if (id <= 0) refuse_forks();
  const Task child{static_cast<pid_t>(id)};
  waitpid(child.tid, nullptr, __WALL);
  make_call(child, stopped_, SYS_setpgid, {0, 0});
  make_call(child, stopped_, SYS_set_robust_list, {locks_, size_of_locks_});
  // An earlier run may have made that folder anew.
  if (make_call(child, stopped_, SYS_chdir, {}, cwd_) != 0) refuse_forks();
  for (const uint64_t fd : logs_) make_call(child, stopped_, SYS_close, {fd});
  give_streams(child, request[0]);
  if (collects_tests(start_.steering)) {
    child.write(start_.start_up.value().subject, request.back());
  } else {
    tests_ ? tests_->choose(child, request[1]) : give_arguments(child, request);
  }

  user_regs_struct returned = stopped_;
  returned.rax = 0;
  returned.orig_rax = no_call;
  child.set_registers(returned);
  return child.tid;
}

void HeldStart::give_streams(const Task& child, const std::string& folder) const {
  for (uint64_t fd = 0; fd < start_.streams.size(); ++fd) {
    fs::path path = start_.streams.at(fd);
    uint64_t flags = O_RDONLY;
    if (fd != STDIN_FILENO) {
      const std::string printed = content_of(path);
      std::ofstream(path = folder / path.filename()) << printed;
      flags = printed.empty() ? O_WRONLY : O_WRONLY | O_APPEND;
    }
    make_call(child, stopped_, SYS_close, {fd});
    if (make_call(child, stopped_, SYS_open, {flags}, path) < 0) refuse_forks();
  }
}

/// The stand-ins are as many, and at least as long together.
void HeldStart::give_arguments(const Task& child, const std::vector<std::string>& request) const {
  const StartUp& facts = start_.start_up.value();
  std::string texts;
  std::string pointers;
  for (size_t i = 2; i < request.size(); ++i) {
    pointers += bytes_of(facts.arguments + texts.size());
    texts += request[i] + '\0';
  }
  child.write(facts.arguments, texts);
  child.write(facts.subject + sizeof(uint64_t), pointers);
  std::ofstream(child.path_of_descriptor(facts.command_line))
      << child.read_path(child.get<uint64_t>(facts.subject).value_or(0)) << '\0' << texts;
}

}  // namespace samegrind::tracer
