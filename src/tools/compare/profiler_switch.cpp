#include "tools/compare/profiler_switch.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <iterator>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/phrases.h"
#include "engine/valgrind/environment.h"
#include "runs/identity.h"

namespace samegrind {
namespace {

constexpr std::string_view core_preload = "vgpreload_core";

bool is_elf(const std::string& path) { return is_file(path) && read_file(path, 4) == "\177ELF"; }

void require(bool done, const std::string& path) {
  if (!done) throw machine_error(fmt::format("{}: cannot create: {}", path, system_message()));
}

void move_folder(const std::string& from, const std::string& to) {
  require(std::rename(from.c_str(), to.c_str()) == 0, to);
}

void copy_executable(const std::string& from, const std::string& to) {
  write_scratch_file(to, read_file(from));
  require(chmod(to.c_str(), 0755) == 0, to);
}

}  // namespace

ProfilerSwitch::ProfilerSwitch(const std::array<Profiler, 2>& profilers, CommandRunner& runner)
    : runner_(runner) {
  for (size_t side = 0; side < 2; ++side) prepare(side, profilers.at(side));
  move_folder(waiting_folder(0), library_folder());
}

std::string ProfilerSwitch::waiting_folder(size_t side) const {
  return fmt::format("{}/{}", folder_.path(), side);
}

void ProfilerSwitch::prepare(size_t side, const Profiler& profiler) {
  std::string source;
  for (const std::string& entry : environment_under(profiler, {})) {
    for (const std::string& word : split(entry, "=:")) {
      if (entry.starts_with("LD_PRELOAD=") && contains(word, core_preload))
        source = parent_folder(word);
    }
  }
  if (source.empty())
    throw machine_error(profiler.path +
                        " does not preload Valgrind's library, so its folder cannot be found");
  const std::string folder = waiting_folder(side);
  make_folders(folder);
  for (const std::string& name : list_folder(source)) {
    const std::string from = join_path(source, name);
    const std::string to = join_path(folder, name);
    // A profile names the file that a link leads to.
    if (name.starts_with(core_preload)) {
      const std::string of_base = join_path(waiting_folder(0), name);
      const bool shared = side == 1 && is_file(of_base);
      replaces_preload_ = replaces_preload_ || (shared && read_file(of_base) != read_file(from));
      copy_executable(shared ? of_base : from, to);
    } else {
      require(symlink(from.c_str(), to.c_str()) == 0, to);
    }
  }
  // Debian's script only adds variables to its real launcher's. Any other script may be the very
  // thing that is being compared, and stays.
  const std::string real = real_path(profiler.path);
  const std::string launcher = is_elf(real + ".bin") ? real + ".bin" : real;
  staged_.at(side) = profiler;
  if (!is_elf(launcher)) return;
  copy_executable(launcher, folder + "/samegrind-launcher");
  staged_.at(side).path = library_folder() + "/samegrind-launcher";
}

std::string ProfilerSwitch::shared_tool() const {
  std::array<Strings, 2> tools;
  for (size_t side = 0; side < 2; ++side) {
    const std::string folder = side == turn_ ? library_folder() : waiting_folder(side);
    for (const std::string& name : list_folder(folder)) {
      if (is_profiler_tool(name)) tools.at(side).push_back(real_path(join_path(folder, name)));
    }
  }
  return tools[0] == tools[1] && !tools[0].empty() ? tools[0][0] : "";
}

void ProfilerSwitch::give_turn_to(size_t side) {
  if (side == turn_) return;
  move_folder(library_folder(), waiting_folder(turn_));
  move_folder(waiting_folder(side), library_folder());
  turn_ = side;
}

Strings ProfilerSwitch::environment_under(const Profiler& profiler, const Variables& env) {
  const std::string stem = folder_.path() + "/probe.";
  const Command command{
      .words = profiler_command(profiler, {}, {stem + "out", stem + "log"}, {"/usr/bin/env"}),
      .environment = environments(env, {Setting{}}).front(),
      .stdout_path = stem + "stdout",
      .stderr_path = stem + "stderr"};
  const Ending ending = runner_.run_all({command}).front();
  if (!ending.exited_with(0)) {
    throw machine_error(
        fmt::format("{} cannot profile /usr/bin/env: it {}. {}", profiler.version, describe(ending),
                    is_file(command.stderr_path) ? read_file(command.stderr_path, 500) : ""));
  }
  return split(read_file(command.stdout_path), "\n");
}

Strings ProfilerSwitch::unequal_variables() {
  std::array<std::set<std::string>, 2> seen;
  for (size_t side = 0; side < 2; ++side) {
    give_turn_to(side);
    for (std::string& entry :
         environment_under(profiler(side), {{"VALGRIND_LIB", library_folder()}}))
      seen.at(side).insert(std::move(entry));
  }
  Strings entries;
  std::ranges::set_symmetric_difference(seen[0], seen[1], std::back_inserter(entries));
  for (std::string& entry : entries) entry = entry.substr(0, entry.find('='));
  entries.erase(std::unique(entries.begin(), entries.end()), entries.end());
  return entries;
}

}  // namespace samegrind
