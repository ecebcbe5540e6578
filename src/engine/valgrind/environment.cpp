#include "engine/valgrind/environment.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

namespace samegrind {
namespace {

constexpr std::string_view hwcaps_key = "glibc.cpu.hwcaps=";
constexpr const char* tunables_name = "GLIBC_TUNABLES";

/// A home that no run can create, and so leave something in for the next. Root could create the
/// usual one. Both have one length, since library costs in golden files follow that.
const char* absent_home() {
  static const bool usual_is_safe = access("/", W_OK) != 0 && access("/nonexistent", F_OK) != 0;
  return usual_is_safe ? "/nonexistent" : "/proc/nohome";
}

/// The user's tunables, then all the hwcaps. These come last and end with a comma: before 2.38,
/// glibc otherwise reads past their end, into whatever follows.
std::string tunables(const Variables& program_env, const Setting& setting) {
  std::string others;
  std::string hwcaps;
  for (const Variables* env : {&program_env, &setting.env}) {
    if (!env->contains(tunables_name)) continue;
    for (const std::string& tunable : split(env->at(tunables_name), ":")) {
      if (tunable.starts_with(hwcaps_key)) {
        hwcaps.append(tunable, hwcaps_key.size()).push_back(',');
      } else {
        others.append(tunable).push_back(':');
      }
    }
  }
  return fmt::format("{}{}{}{},", others, hwcaps_key, hwcaps, join(setting.hwcaps, ","));
}

size_t bytes_of(const Variables& env) {
  size_t bytes = 0;
  for (const auto& [name, value] : env) bytes += name.size() + value.size();
  return bytes;
}

/// glibc copies this variable to its heap, so it gets one length of its own. That is rounded up, so
/// that adding a setting to a suite seldom changes the others.
void equalise_tunables(std::vector<Variables>& envs) {
  constexpr size_t step = 64;
  size_t longest = 0;
  for (Variables& env : envs) longest = std::max(longest, env[tunables_name].size());
  for (Variables& env : envs) env[tunables_name].resize((longest + step - 1) / step * step, ',');
}

void equalise_sizes(std::vector<Variables>& envs) {
  size_t most_variables = 0;
  for (const Variables& env : envs) most_variables = std::max(most_variables, env.size());
  size_t most_bytes = 0;
  for (Variables& env : envs) {
    for (int i = 0; env.size() < most_variables; ++i)
      env.emplace(fmt::format("SAMEGRIND_PAD{}", i), "");
    most_bytes = std::max(most_bytes, bytes_of(env));
  }
  for (Variables& env : envs) {
    const size_t missing = most_bytes - bytes_of(env);
    env["SAMEGRIND_PAD"].append(missing, '.');
  }
}

}  // namespace

/// Takes away what the usual runtimes vary by themselves. Valgrind adds to `LD_PRELOAD`; lazy
/// binding would charge own code with whatever it calls first.
Variables repeatable_variables() {
  return {{"PATH", "/usr/bin:/bin"},
          {"LC_ALL", "C"},
          {"TZ", "UTC0"},
          {"HOME", absent_home()},
          {"LD_PRELOAD", ""},
          {"LD_BIND_NOW", "1"},
          {"PYTHONHASHSEED", "0"},
          {"PERL_HASH_SEED", "0"},
          {"PERL_PERTURB_KEYS", "0"},
          {"GTEST_PRINT_TIME", "0"},
          {"GTEST_RANDOM_SEED", "1"},
          {"DEBUGINFOD_URLS", ""}};
}

std::vector<Strings> environments(const Variables& program_env,
                                  const std::vector<Setting>& settings) {
  std::vector<Variables> envs;
  for (const Setting& setting : settings) {
    // insert() keeps what is there, so the setting beats the program, which beats the defaults.
    Variables& env = envs.emplace_back(setting.env);
    env.insert(program_env.begin(), program_env.end());
    for (const auto& variable : repeatable_variables()) {
      if (env.erase(unset_key(variable.first)) == 0) env.insert(variable);
    }
    env[tunables_name] = tunables(program_env, setting);
  }
  equalise_tunables(envs);
  equalise_sizes(envs);
  std::vector<Strings> lists;
  for (const Variables& env : envs) {
    Strings& list = lists.emplace_back();
    for (const auto& [name, value] : env) list.push_back(fmt::format("{}={}", name, value));
  }
  return lists;
}

}  // namespace samegrind
