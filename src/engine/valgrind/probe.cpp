// A probe under the profiler takes as long as a run. So the loader alone says which features each
// setting leaves there, and the probe runs without the profiler, with those in the place of its
// own.
//
// Most entries of the tunable just flip their own bit, and the loader shows which without the
// profiler too. Those settings are predicted, and one run with all their entries checks the
// prediction. Where any step fails, as on another architecture, the probe runs under the profiler.
#include "engine/valgrind/probe.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/files.h"
#include "base/temporary.h"
#include "engine/valgrind/environment.h"
#include "engine/valgrind/features.h"
#include "engine/valgrind/helpers.h"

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
    command.words =
        profiler != nullptr
            ? traced(*profiler, {setting.cpu},
                     profiler_command(*profiler, args, {stem + "out", stem + "log"}, words))
            : words;
    command.environment = environments({}, {{setting.name, setting.hwcaps}}).front();
    command.stdout_path = stem + "stdout";
    command.stderr_path = stem + "stderr";
  }

  void run(CommandRunner& runner) { endings_ = runner.run_all(commands_); }

  /// Empty if it failed.
  [[nodiscard]] std::string output(size_t i) const {
    return endings_[i].exited_with(0) ? read_file(commands_[i].stdout_path) : "";
  }

  [[nodiscard]] std::string failure(size_t i) const {
    const Strings words = split(read_file_or_nothing(commands_[i].stderr_path, 4096), "\r\n");
    if (endings_[i].exited_with(0)) return "the probe printed nothing";
    if (std::string error = tracer_error_in(join(words, "\n")); !error.empty()) return error;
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
  std::map<std::string, std::string> real_paths;
  for (const std::string& line : split(text, "\n")) {
    const size_t space = line.find(' ');
    if (line.starts_with("cpuid ")) probes.emplace_back().cpuid = line.substr(space + 1);
    if (space == std::string::npos || probes.empty() || line.starts_with("cpuid ")) continue;
    if (line.starts_with("object ")) {
      const auto [known, is_new] = real_paths.try_emplace(line);
      if (is_new) known->second = real_path(line.substr(space + 1));
      object = known->second;
    } else if (const std::optional<uint64_t> address = parse_number(line.substr(space + 1), 16)) {
      const std::string name = line.substr(0, space);
      (name.starts_with('@') ? probes.back().choices[std::string(file_name(object)) + name]
                             : probes.back().selection[name]) = Variant{object, *address};
    }
  }
  return probes;
}

/// As the probe prints them.
std::string text_of(const std::vector<Probe>& probes) {
  std::string text;
  for (const Probe& probe : probes) {
    text += fmt::format("cpuid {}\n", probe.cpuid);
    std::string object;
    for (const auto* variants : {&probe.selection, &probe.choices}) {
      for (const auto& [name, variant] : *variants) {
        if (std::exchange(object, variant.object) != variant.object)
          text += fmt::format("object {}\n", object);
        text += fmt::format("{} {:x}\n", name.substr(contains(name, "@") ? name.rfind('@') : 0),
                            variant.address);
      }
    }
  }
  return text;
}

Digest key_of(const Digest& profiler, const std::vector<Setting>& settings) {
  Hasher hasher;
  hasher.add("probes");
  hasher.add(profiler);
  hasher.add(processor_features());
  const std::string loader = real_path(loader_path());
  for (const std::string& path :
       {helper_path(probe_name), loader, join_path(parent_folder(loader), "libc.so.6"),
        join_path(parent_folder(loader), "libm.so.6")}) {
    hasher.add(real_path(path));
    hasher.add(is_file(path) ? digest_of_file(path) : Digest{});
  }
  for (const Setting& setting : settings) hasher.add(setting.cpu + " " + join(setting.hwcaps, ","));
  return hasher.finish();
}

/// Nothing unless the loader answers for all. Without a profiler, it is the real processor's.
std::vector<CpuFeatures> ask_loader(const Profiler* profiler, const std::vector<Setting>& settings,
                                    CommandRunner& runner) {
  Batch batch;
  for (const Setting& setting : settings)
    batch.add(setting, {loader_path(), "--list-diagnostics"}, profiler, {"--instr-atstart=no"});
  batch.run(runner);
  std::vector<CpuFeatures> answers;
  for (size_t i = 0; i < settings.size(); ++i) {
    std::optional<CpuFeatures> features = parse_diagnostics(batch.output(i));
    if (!features) return {};
    answers.push_back(std::move(*features));
  }
  return answers;
}

/// Without XSAVE, glibc drops all that needs it unless there is XSAVEC, which Valgrind hides.
bool is_predictable(const Setting& setting, size_t flipped_bits) {
  return setting.cpu.empty() && flipped_bits == setting.hwcaps.size() &&
         !contains(join(setting.hwcaps, ","), "XSAVE");
}

/// The settings begin with the baseline, and `native` has their features without the profiler.
std::vector<CpuFeatures> features_under(const Profiler& profiler,
                                        const std::vector<Setting>& settings,
                                        const std::vector<CpuFeatures>& native,
                                        CommandRunner& runner) {
  const auto predictable = [&](size_t i) {
    return is_predictable(settings[i], native[i].bits_unlike(native[0]));
  };
  std::vector<Setting> asked = {{}, {}};
  for (size_t i = 0; i < settings.size(); ++i) {
    if (predictable(i)) {
      asked[1].hwcaps.insert(asked[1].hwcaps.end(), settings[i].hwcaps.begin(),
                             settings[i].hwcaps.end());
    } else {
      asked.push_back(settings[i]);
    }
  }
  const std::vector<CpuFeatures> together = ask_loader(nullptr, {asked[1]}, runner);
  const std::vector<CpuFeatures> seen = ask_loader(&profiler, asked, runner);
  if (together.empty() || seen.empty()) return {};
  if (seen[0].changed_like(native[0], together[0]).words != seen[1].words)
    return ask_loader(&profiler, settings, runner);
  std::vector<CpuFeatures> features;
  for (size_t i = 0, next = 2; i < settings.size(); ++i)
    features.push_back(predictable(i) ? seen[0].changed_like(native[0], native[i]) : seen[next++]);
  return features;
}

}  // namespace

std::vector<Probe> probe_through_loader(const Profiler& profiler,
                                        const std::vector<Setting>& settings,
                                        CommandRunner& runner) {
  std::vector<Setting> all = {{}};
  all.insert(all.end(), settings.begin(), settings.end());
  const std::vector<CpuFeatures> native = ask_loader(nullptr, all, runner);
  if (native.empty()) return {};
  const std::vector<CpuFeatures> features = features_under(profiler, all, native, runner);
  if (features.empty()) return {};
  // The probe holds the first against its own memory, which proves that it has the layout right.
  Strings words = {helper_path(probe_name), native[0].text()};
  for (size_t i = 1; i < features.size(); ++i) words.push_back(features[i].text());
  Batch probe;
  probe.add({}, words);
  probe.run(runner);
  std::vector<Probe> probes = read_probes(probe.output(0));
  if (probes.size() != settings.size()) return {};
  for (size_t i = 0; i < probes.size(); ++i) probes[i].cpuid = features[i + 1].cpuid;
  return probes;
}

std::vector<Probe> probe_under_profiler(const Profiler& profiler,
                                        const std::vector<Setting>& settings,
                                        CommandRunner& runner) {
  Batch batch;
  for (const Setting& setting : settings) batch.add(setting, {helper_path(probe_name)}, &profiler);
  batch.run(runner);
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

uint64_t resolver_of(const std::string& choice) {
  return parse_number(choice.substr(choice.rfind('@') + 1), 16).value_or(0);
}

std::vector<Probe> probe_settings(const Profiler& profiler, const std::vector<Setting>& settings,
                                  CommandRunner& runner, const Cache& cache) {
  const bool may_cache = profiler.build && cache.is_on();
  const Digest key = may_cache ? key_of(*profiler.build, settings) : Digest{};
  if (const std::optional<Cached> known = may_cache ? cache.find(key) : std::nullopt)
    return read_probes(std::string(known->content));
  std::vector<Probe> probes = probe_through_loader(profiler, settings, runner);
  if (probes.empty()) probes = probe_under_profiler(profiler, settings, runner);
  if (may_cache && std::ranges::all_of(probes, &std::string::empty, &Probe::failure))
    cache.add(key, text_of(probes));
  return probes;
}

}  // namespace samegrind
