#include "base/process/supervisor.h"

#include <fcntl.h>

#include <csignal>
#include <future>

#include "base/fd.h"
#include "engine/executor.h"
#include "support/sandbox.h"

namespace samegrind {
namespace {

class Supervised : public Sandbox {
 protected:
  void SetUp() override { must("mkfifo ready"); }

  [[nodiscard]] Command script(const std::string& text) const {
    return {.words = {"/bin/sh", "-c", text},
            .environment = {"PATH=/usr/bin:/bin"},
            .cwd = path(""),
            .stdout_path = path("stdout")};
  }

  /// Of the process whose id the script wrote to the file `pid`.
  [[nodiscard]] bool is_alive() const { return kill(std::stoi(read("pid")), 0) == 0; }
};

TEST_F(Supervised, EveryEndingIsAValue) {
  Command hanging = script("sleep 1000");
  hanging.timeout = std::chrono::milliseconds(1);
  Strings endings;
  for (const Ending& ending : ProcessExecutor(2).run_all(
           {script("exit 3"), script("kill -SEGV $$"), hanging, {.words = {"/gone"}}})) {
    endings.push_back(describe(ending));
  }
  EXPECT_THAT(endings,
              ElementsAre("exited with status 3", "was killed by SIGSEGV", "did not finish in time",
                          "could not be started: No such file or directory"));
}

TEST_F(Supervised, RunsNoMoreAtOnceThanAllowedButThatMany) {
  ProcessExecutor(1).run_all(std::vector(4, script("echo in >>log; sleep 0.02; echo out >>log")));
  EXPECT_EQ(read("log"), "in\nout\nin\nout\nin\nout\nin\nout\n");
  // Neither of these ends without the other.
  EXPECT_TRUE(
      ProcessExecutor(2).run_all({script("echo >ready"), script("read x <ready")})[0].exited_with(
          0));
}

TEST_F(Supervised, AChildInheritsNothing) {
  const Fd leaky(fcntl(STDIN_FILENO, F_DUPFD, 50));
  const auto before = std::signal(SIGPIPE, SIG_IGN);
  const std::vector<Ending> endings = ProcessExecutor(1).run_all(
      {script("kill -PIPE $$"), script("echo \"$HOME\"; test ! -e /proc/self/fd/50")});
  std::signal(SIGPIPE, before);
  EXPECT_EQ(describe(endings[0]), "was killed by SIGPIPE");
  EXPECT_TRUE(endings[1].exited_with(0));
  EXPECT_EQ(read("stdout"), "\n");
}

TEST_F(Supervised, CancellingEndsAChildThatIgnoresSigterm) {
  Supervisor supervisor(1);
  std::promise<Ending> running;
  std::promise<Ending> waiting;
  supervisor.submit(script("trap '' TERM; sleep 1000 & echo $! >pid; echo >ready; wait"),
                    [&](const Ending& ending) { running.set_value(ending); });
  supervisor.submit(script("touch started"),
                    [&](const Ending& ending) { waiting.set_value(ending); });
  must("read -r _ <ready");
  supervisor.cancel();
  for (std::promise<Ending>* promise : {&running, &waiting}) {
    std::future<Ending> ending = promise->get_future();
    ASSERT_EQ(ending.wait_for(std::chrono::seconds(patience_in_seconds)),
              std::future_status::ready);
    EXPECT_EQ(ending.get().kind, Ending::Kind::cancelled);
  }
  EXPECT_FALSE(is_alive());
  EXPECT_FALSE(exists("started"));
}

TEST_F(Supervised, ADaemonDoesNotOutliveTheSupervisor) {
  {
    ProcessExecutor executor(1);
    executor.run_all(
        {script("setsid sh -c 'echo $$ >pid; echo >ready; exec sleep 1000' & read x <ready")});
    ASSERT_TRUE(is_alive());
  }
  EXPECT_FALSE(is_alive());
}

}  // namespace
}  // namespace samegrind
