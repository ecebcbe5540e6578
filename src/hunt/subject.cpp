#include "hunt/subject.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/cpu_features.h"
#include "runner/own_code.h"
#include "valgrind/environment.h"
#include "valgrind/helpers.h"

namespace samegrind {
namespace {

uint64_t scrambled(unsigned variant, unsigned index) {
  return digest_of(fmt::format("{} {}", variant, index)).low;
}

/// The suite's settings, and each usual candidate on top of the first.
std::vector<Setting> settings_to_try(std::vector<Setting> settings) {
  for (const Setting& candidate : candidate_settings()) {
    Setting setting = settings.front();
    setting.name = candidate.name;
    setting.hwcaps.insert(setting.hwcaps.end(), candidate.hwcaps.begin(), candidate.hwcaps.end());
    const auto same = [&](const Setting& s) {
      return s.hwcaps == setting.hwcaps && s.env == setting.env;
    };
    if (std::none_of(settings.begin(), settings.end(), same))
      settings.push_back(std::move(setting));
  }
  return settings;
}

}  // namespace

Subject::Subject(const Suite& suite, const PlannedProgram& planned,
                 const std::vector<Setting>& settings, Symbolizer& symbolizer)
    : program(*planned.program),
      policy(planned.policy),
      profiler_args_(profiler_args(suite, program)),
      settings_(settings_to_try(settings)) {
  variable = variable - program.pins;
  if (policy.level_of(Check::cpu_invariance) == Level::off)
    variable = variable - Factors{Factor::cpu_features};
  const ElfFile* file = symbolizer.file(program.executable);
  if (file == nullptr) return;
  is_static = file->is_static();
  has_sources =
      file->section(".debug_info") != nullptr || file->section(".gnu_debuglink") != nullptr;
  if (is_static) {
    // These reach libc's own code too, which only debug information tells from the program's.
    const Factors reach = {Factor::environment, Factor::cpu_features};
    unpin(pinned - (has_sources ? reach : Factors{}));
  } else if (const Section* interpreter = file->section(".interp");
             interpreter != nullptr && file->is_position_independent() &&
             !is_system_program(program.executable)) {
    loader = interpreter->bytes.substr(0, interpreter->bytes.find('\0'));
  }
}

void Subject::unpin(Factors factors) {
  pinned = pinned - factors;
  variable = variable - factors;
}

Command Subject::command_of(const Trial& trial, const Profiler& profiler,
                            const ProfilerOutput& output) const {
  // The jumps show which branch decides.
  Strings args = {"--collect-jumps=yes"};
  args.insert(args.end(), profiler_args_.begin(), profiler_args_.end());
  args.insert(args.end(), trial.profiler_args.begin(), trial.profiler_args.end());
  if (trial.varied.has(Factor::heap_layout)) {
    constexpr uint64_t usual = 0x4000000;
    constexpr uint64_t page = 0x10000;
    args.push_back(fmt::format("--aspace-minaddr={:#x}",
                               usual + page * (1 + scrambled(trial.variant, 0) % 0x1000) +
                                   uint64_t{0x1000} * (trial.variant / 2 % 16)));
  }
  Strings words = program.command;
  if (trial.through_loader()) words.insert(words.begin(), loader);
  return {.words = profiler_command(profiler, args, output, words),
          .environment = environment_of(trial),
          .cwd = program.cwd,
          .stdin_path = program.stdin_path,
          .timeout = program.timeout};
}

std::string Subject::control_text(const Trial& trial) {
  return fmt::format("samegrind {:05} {:010}\n", trial.varied.mask, trial.variant);
}

size_t Subject::setting_index(unsigned variant) const {
  return 1 + (variant - 1) % (settings_.size() - 1);
}

std::string Subject::setting_of(unsigned variant) const {
  const Setting& setting = settings_[setting_index(variant)];
  return setting.hwcaps.empty() ? setting.name
                                : fmt::format("{} ({})", setting.name, join(setting.hwcaps, ","));
}

Strings Subject::environment_of(const Trial& trial) const {
  std::vector<Setting> settings = settings_;
  const size_t chosen = trial.varied.has(Factor::cpu_features) ? setting_index(trial.variant) : 0;
  if (trial.placebo) {
    const Strings& kept = settings.front().hwcaps;
    for (std::string& entry : settings[chosen].hwcaps) {
      if (std::find(kept.begin(), kept.end(), entry) == kept.end()) entry = lower_case(entry);
    }
  }
  const Factors pins = is_static ? Factors{} : trial.as_is ? program.pins : pinned;
  Strings environment = environments(with_pins(program.env, pins), settings)[chosen];
  for (unsigned i = 0; trial.varied.has(Factor::environment) && i <= (trial.variant - 1) % 7; ++i) {
    const uint64_t drawn = scrambled(trial.variant, i + 1);
    const std::string entry =
        fmt::format("{}_SAMEGRIND_{}={}", static_cast<char>('A' + drawn % 26), i,
                    std::string(drawn / 26 % 90, static_cast<char>('a' + drawn % 23)));
    environment.insert(std::lower_bound(environment.begin(), environment.end(), entry), entry);
  }
  return environment;
}

}  // namespace samegrind
