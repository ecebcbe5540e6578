// Valgrind takes six times as long to start a program with libc as to start the loader alone. So
// the loader says, under the profiler, which features a setting leaves, and the probe then runs
// without the profiler and puts those in the place of its own. Where any step of that fails, as on
// another architecture, the probe itself runs under the profiler.
#include "valgrind/probe.h"

#include <fmt/core.h>

#include "base/files.h"
#include "valgrind/environment.h"
#include "valgrind/features.h"
#include "valgrind/helpers.h"

namespace samegrind {
namespace {

constexpr const char* probe_name = "samegrind-probe";

/// Commands that each print into a file of their own.
class Batch {
 public:
  void add(const Setting& setting, const Strings& words, const Profiler* profiler = nullptr,
           const Strings& args = {}) {
    const std::string stem = fmt::format("{}/{}.", folder_.path(), commands_.size());
    Command& command = commands_.emplace_back();
    command.words = profiler != nullptr
                        ? profiler_command(*profiler, args, {stem + "out", stem + "log"}, words)
                        : words;
    command.environment = environments({}, {{setting.name, setting.hwcaps}}).front();
    command.stdout_path = stem + "stdout";
    command.stderr_path = stem + "stderr";
  }

  void run(Supervisor& supervisor) { endings_ = supervisor.run_all(commands_); }

  /// Empty if it failed.
  [[nodiscard]] std::string output(size_t i) const {
    return endings_[i].exited_with(0) ? read_file(commands_[i].stdout_path) : "";
  }

  [[nodiscard]] std::string failure(size_t i) const {
    const std::string& path = commands_[i].stderr_path;
    const Strings words = split(is_file(path) ? read_file(path, 4096) : "", "\r\n");
    if (endings_[i].exited_with(0)) return "the probe printed nothing";
    return fmt::format("the probe {}{}", describe(endings_[i]),
                       words.empty() ? "" : ": " + words.front());
  }

 private:
  TemporaryFolder folder_;
  std::vector<Command> commands_;
  std::vector<Ending> endings_;
};

/// One for each `cpuid` line.
std::vector<Probe> read_probes(const std::string& text) {
  std::vector<Probe> probes;
  std::string object;
  for (const std::string& line : split(text, "\n")) {
    const size_t space = line.find(' ');
    if (line.starts_with("cpuid ")) probes.emplace_back().cpuid = line.substr(space + 1);
    if (space == std::string::npos || probes.empty() || line.starts_with("cpuid ")) continue;
    if (line.starts_with("object ")) {
      object = real_path(line.substr(space + 1));
    } else if (const std::optional<uint64_t> address = parse_number(line.substr(space + 1), 16)) {
      probes.back().selection[line.substr(0, space)] = {object, *address};
    }
  }
  return probes;
}

}  // namespace

std::vector<Probe> probe_through_loader(const Profiler& profiler,
                                        const std::vector<Setting>& settings,
                                        Supervisor& supervisor) {
  const Strings ask = {loader_path(), "--list-diagnostics"};
  Batch loaders;
  // The probe holds the first against its own memory, which proves that it has the layout right.
  loaders.add({}, ask);
  for (const Setting& setting : settings)
    loaders.add(setting, ask, &profiler, {"--instr-atstart=no"});
  loaders.run(supervisor);
  Strings words = {helper_path(probe_name)};
  Strings cpuids;
  for (size_t i = 0; i <= settings.size(); ++i) {
    const std::optional<CpuFeatures> features = parse_diagnostics(loaders.output(i));
    if (!features) return {};
    words.push_back(features->state);
    cpuids.push_back(features->cpuid);
  }
  Batch probe;
  probe.add({}, words);
  probe.run(supervisor);
  std::vector<Probe> probes = read_probes(probe.output(0));
  if (probes.size() != settings.size()) return {};
  for (size_t i = 0; i < probes.size(); ++i) probes[i].cpuid = cpuids[i + 1];
  return probes;
}

std::vector<Probe> probe_under_profiler(const Profiler& profiler,
                                        const std::vector<Setting>& settings,
                                        Supervisor& supervisor) {
  Batch batch;
  for (const Setting& setting : settings) batch.add(setting, {helper_path(probe_name)}, &profiler);
  batch.run(supervisor);
  std::vector<Probe> probes(settings.size());
  for (size_t i = 0; i < probes.size(); ++i) {
    if (const std::vector<Probe> found = read_probes(batch.output(i)); found.size() == 1) {
      probes[i] = found[0];
    } else {
      probes[i].failure = batch.failure(i);
    }
  }
  return probes;
}

std::vector<Probe> probe_settings(const Profiler& profiler, const std::vector<Setting>& settings,
                                  Supervisor& supervisor) {
  std::vector<Probe> probes = probe_through_loader(profiler, settings, supervisor);
  return probes.empty() ? probe_under_profiler(profiler, settings, supervisor) : probes;
}

}  // namespace samegrind
