#include "runs/provenance.h"

#include <fmt/format.h>
#include <gnu/libc-version.h>
#include <sys/utsname.h>

#include <cstdlib>
#include <ctime>

#include "base/files.h"
#include "base/process/tool.h"

namespace samegrind {

std::string commit_of(const std::string& folder, CommandRunner& runner) {
  if (repository_around(folder)) {
    const Printed answer = run_tool(runner, {"git", "rev-parse", "--verify", "HEAD"}, folder);
    if (answer.succeeded()) return std::string(trim(answer.output));
  }
  const char* given = std::getenv("GITHUB_SHA");
  return given != nullptr ? given : "";
}

std::string c_library_here() { return std::string("glibc ") + gnu_get_libc_version(); }

Toolchain machine_with(const Profiler& profiler) {
  utsname system{};
  uname(&system);
  return {
      .architecture = system.machine, .profiler = profiler.version, .c_library = c_library_here()};
}

Provenance provenance_of(const std::string& folder, const Profiler& profiler,
                         CommandRunner& runner) {
  return {time_now(), commit_of(folder, runner), machine_with(profiler), counting_version};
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
