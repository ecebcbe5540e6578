#include "valgrind/probe.h"

#include <fmt/core.h>

#include "base/files.h"
#include "valgrind/environment.h"
#include "valgrind/helpers.h"

namespace samegrind {
namespace {

Probe read_probe(const Command& command, const Ending& ending) {
  Probe probe;
  if (!ending.exited_with(0)) {
    const Strings words =
        split(is_file(command.stderr_path) ? read_file(command.stderr_path, 4096) : "", "\r\n");
    probe.failure = fmt::format("the probe {}{}{}", describe(ending), words.empty() ? "" : ": ",
                                words.empty() ? "" : words.front());
    return probe;
  }
  std::string object;
  for (const std::string& line : split(read_file(command.stdout_path), "\n")) {
    const size_t space = line.find(' ');
    if (space == std::string::npos) continue;
    if (line.starts_with("object ")) {
      object = real_path(line.substr(space + 1));
    } else if (line.starts_with("cpuid ")) {
      probe.cpuid = line.substr(space + 1);
    } else if (const std::optional<uint64_t> address = parse_number(line.substr(space + 1), 16)) {
      probe.selection[line.substr(0, space)] = {object, *address};
    }
  }
  if (object.empty()) probe.failure = "the probe printed nothing";
  return probe;
}

}  // namespace

std::vector<Probe> probe_settings(const Profiler& profiler, const std::vector<Setting>& settings,
                                  Supervisor& supervisor) {
  const TemporaryFolder folder;
  const std::string program = helper_path("samegrind-probe");
  std::vector<Command> commands;
  for (const Setting& setting : settings) {
    const std::string stem = fmt::format("{}/{}.", folder.path(), commands.size());
    commands.push_back(
        {.words = profiler_command(profiler, {}, {stem + "out", stem + "log"}, {program}),
         .environment = environments({}, {{setting.name, setting.hwcaps}}).front(),
         .stdout_path = stem + "stdout",
         .stderr_path = stem + "stderr"});
  }
  const std::vector<Ending> endings = supervisor.run_all(commands);
  std::vector<Probe> probes;
  for (size_t i = 0; i < commands.size(); ++i)
    probes.push_back(read_probe(commands[i], endings[i]));
  return probes;
}

}  // namespace samegrind
