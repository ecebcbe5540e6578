#include "matrix/provenance.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <cstdlib>
#include <ctime>

#include "base/files.h"
#include "base/temporary.h"
#include "golden/toolchain.h"

namespace samegrind {
namespace {

std::string commit_of(const std::string& folder, CommandRunner& runner) {
  const std::optional<std::string> git = find_on_path("git");
  if (git && repository_around(folder)) {
    const TemporaryFolder scratch;
    Command ask{.words = {*git, "rev-parse", "--verify", "HEAD"},
                .cwd = folder,
                .stdout_path = scratch.path() + "/commit"};
    // The user's configuration says which repositories of other users git may read.
    if (const char* home = std::getenv("HOME")) ask.environment = {std::string("HOME=") + home};
    if (runner.run_all({ask}).front().exited_with(0))
      return std::string(trim(read_file(ask.stdout_path)));
  }
  const char* given = std::getenv("GITHUB_SHA");
  return given != nullptr ? given : "";
}

}  // namespace

Provenance provenance_of(const std::string& folder, const Profiler& profiler,
                         CommandRunner& runner) {
  utsname system{};
  uname(&system);
  Provenance provenance{time_now(), commit_of(folder, runner)};
  provenance.machine = {
      .architecture = system.machine, .profiler = profiler.version, .c_library = c_library_here()};
  provenance.counting = counting_version;
  return provenance;
}

std::string time_now() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  tm utc{};
  gmtime_r(&now.tv_sec, &utc);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:06}Z", utc.tm_year + 1900,
                     utc.tm_mon + 1, utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec,
                     now.tv_nsec / 1000);
}

}  // namespace samegrind
