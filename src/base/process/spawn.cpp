#include "base/process/spawn.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <csignal>

namespace samegrind {
namespace {

std::vector<char*> null_terminated(Strings& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

int spawn(const Command& command, pid_t& pid, int channel) {
  Strings words = command.words;
  Strings environment = command.environment;
  const std::vector<char*> argv = null_terminated(words);
  const std::vector<char*> envp = null_terminated(environment);

  constexpr int create = O_WRONLY | O_CREAT | O_TRUNC;
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, command.stdin_path.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, command.stdout_path.c_str(), create,
                                   0666);
  if (command.stderr_path == command.stdout_path) {
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  } else {
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, command.stderr_path.c_str(), create,
                                     0666);
  }
  if (channel >= 0) posix_spawn_file_actions_adddup2(&files, channel, STDERR_FILENO + 1);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + (channel >= 0 ? 2 : 1));
  if (const auto& extra = command.extra_input) {
    posix_spawn_file_actions_addopen(&files, extra->first, extra->second.c_str(), O_RDONLY, 0);
  }
  posix_spawn_file_actions_addchdir_np(&files, command.cwd.c_str());

  sigset_t none;
  sigset_t all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setpgroup(&attributes, 0);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const int error = posix_spawn(&pid, argv[0], &files, &attributes, argv.data(), envp.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

}  // namespace samegrind
