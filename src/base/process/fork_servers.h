// The processes that commands are forked from; see `Fork`. Only the supervisor's thread uses them.
#pragma once

#include <chrono>
#include <list>
#include <memory>
#include <optional>
#include <set>

#include "base/fd.h"
#include "base/process/command.h"
#include "base/temporary.h"

namespace samegrind {

/// It serves one command at a time, and is killed with this.
class ForkServer {
 public:
  ForkServer(const Fork& fork, std::string its_folder);
  ForkServer(const ForkServer&) = delete;
  ForkServer& operator=(const ForkServer&) = delete;
  ~ForkServer();

  /// The answer to its request, if that has come: the child's id, 0 for no, or -1 if it has ended.
  [[nodiscard]] std::optional<pid_t> answer() const;
  /// Readable once it has.
  [[nodiscard]] int fd() const { return channel_.get(); }

  const std::string key;
  const std::string folder;
  bool has_answered = false;
  std::chrono::steady_clock::time_point idle_since;

 private:
  Fd channel_;
  pid_t pid_ = 0;
};

class ForkServers {
 public:
  explicit ForkServers(size_t most_idle) : most_idle_(most_idle) {}

  /// Sends the request to an idle server, or to a new one. Null if one with that key has failed.
  std::unique_ptr<ForkServer> ask(const Fork& fork);
  [[nodiscard]] bool has_idle(const std::string& key) const;
  /// Whether an idle one has served a moment ago, and so is likely to be asked again at once.
  [[nodiscard]] bool has_one_between_requests() const;
  /// Takes a server back. The one that has been idle longest may have to make room.
  void release(std::unique_ptr<ForkServer> server);
  void give_up(const std::string& key) { failed_.insert(key); }
  void end_idle() { idle_.clear(); }

 private:
  size_t most_idle_;
  /// The servers' folders last as long as this does, for whoever reads a run's files.
  std::optional<TemporaryFolder> folders_;
  size_t started_ = 0;
  std::list<std::unique_ptr<ForkServer>> idle_;
  std::set<std::string> failed_;
};

}  // namespace samegrind
