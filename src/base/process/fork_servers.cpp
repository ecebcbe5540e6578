#include "base/process/fork_servers.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/error.h"
#include "base/files.h"
#include "base/process/spawn.h"

namespace samegrind {

ForkServer::ForkServer(const Fork& fork, std::string its_folder)
    : key(fork.key), folder(std::move(its_folder)) {
  std::array<int, 2> ends = {-1, -1};
  socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data());
  channel_ = Fd(ends[0]);
  const Fd theirs(ends[1]);
  if (!channel_ || spawn(fork.server(folder), pid_, theirs.get()) != 0) pid_ = 0;
}

ForkServer::~ForkServer() {
  if (pid_ == 0) return;
  kill(-pid_, SIGKILL);
  while (waitpid(-pid_, nullptr, 0) > 0) {
  }
}

std::optional<pid_t> ForkServer::answer() const {
  pid_t child = 0;
  const ssize_t size = recv(channel_.get(), &child, sizeof child, MSG_DONTWAIT);
  if (size < 0 && errno == EAGAIN) return std::nullopt;
  return size == sizeof child ? child : -1;
}

std::unique_ptr<ForkServer> ForkServers::ask(const Fork& fork) try {
  if (failed_.contains(fork.key)) return nullptr;
  std::unique_ptr<ForkServer> server;
  if (const auto idle = std::ranges::find(idle_, fork.key, &ForkServer::key); idle != idle_.end()) {
    server = std::move(*idle);
    idle_.erase(idle);
  } else {
    if (!folders_) folders_.emplace();
    server =
        std::make_unique<ForkServer>(fork, join_path(folders_->path(), std::to_string(started_++)));
  }
  // If it has ended meanwhile, its answer says so.
  const bool is_too_long =
      send(server->fd(), fork.request.data(), fork.request.size(), MSG_NOSIGNAL) < 0 &&
      errno == EMSGSIZE;
  return is_too_long ? nullptr : std::move(server);
} catch (const Error&) {
  // A start of its own needs no temporary folder, and has a way to report what else is wrong.
  return nullptr;
}

bool ForkServers::has_idle(const std::string& key) const {
  return std::ranges::find(idle_, key, &ForkServer::key) != idle_.end();
}

bool ForkServers::has_one_between_requests() const {
  // Two starts that began together may take that much longer, one than the other.
  constexpr std::chrono::seconds moment(2);
  return !idle_.empty() && std::chrono::steady_clock::now() - idle_.front()->idle_since < moment;
}

void ForkServers::release(std::unique_ptr<ForkServer> server) {
  server->idle_since = std::chrono::steady_clock::now();
  idle_.push_front(std::move(server));
  if (idle_.size() > most_idle_) idle_.pop_back();
}

}  // namespace samegrind
