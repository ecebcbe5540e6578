#include "engine/valgrind/helpers.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/files.h"

namespace samegrind {
namespace {

void prepend(std::string& list, const std::string& entry) {
  list = list.empty() ? entry : entry + ":" + list;
}

}  // namespace

std::string helper_path(const std::string& name) {
  const std::string folder = parent_folder(real_path("/proc/self/exe"));
  // The build tree, then an installation.
  for (const char* place : {"libexec/samegrind", "../libexec/samegrind"}) {
    const std::string path = fmt::format("{}/{}/{}", folder, place, name);
    if (is_file(path)) return real_path(path);
  }
  throw machine_error(fmt::format(
      "{}/libexec/samegrind/{} is missing; it is built with samegrind and must stay beside it",
      folder, name));
}

std::string padded_path(const std::string& path) {
  constexpr size_t step = 256;
  return std::string(step - path.size() % step, '/') + path;
}

void preload(Variables& env, const char* name) {
  const std::string library = helper_path(name);
  if (library.find_first_of(":;$") != std::string::npos) {
    throw machine_error(library +
                        ": the loader cannot preload from a path with `:`, `;` or `$` in it");
  }
  // LD_PRELOAD ends a path at a blank, but LD_LIBRARY_PATH does not.
  const bool blank = contains(library, " ");
  const std::string path = blank ? parent_folder(library) : library;
  prepend(env[blank ? "LD_LIBRARY_PATH" : "LD_PRELOAD"], padded_path(path));
  if (blank) prepend(env["LD_PRELOAD"], name);
}

Strings with_preloaded(const Strings& environment, const char* name) {
  Variables variables;
  for (const std::string& entry : environment)
    variables[entry.substr(0, entry.find('='))] = entry.substr(entry.find('=') + 1);
  if (!contains(variables["LD_PRELOAD"], name)) preload(variables, name);
  Strings entries;
  for (const auto& [key, value] : variables) entries.push_back(key + '=' += value);
  return entries;
}

Strings in_memory_layout(const Strings& environment, unsigned layout) {
  Strings moved = with_preloaded(environment, cases_library_name);
  if (layout == memory_layouts)
    moved = with_preloaded(with_preloaded(moved, blocks_library_name), constants_library_name);
  // Its length moves the stack too. Each layout has another quarter of a page, and of a cache line.
  moved.push_back("SAMEGRIND_SHIFT=" + std::string(size_t{1040} * layout, '.'));
  return moved;
}

Variables with_pins(Variables env, Sources pinned) {
  // The library only shakes a schedule, and files are no business of a run's own.
  pinned = pinned - Sources{Source::file_state, Source::paths};
  if ((pinned - Sources{Source::thread_schedule}).empty()) return env;
  preload(env, preload_name);
  env[VARY_PINS_VARIABLE] = fmt::format("{:05}", pinned.mask);
  return env;
}

}  // namespace samegrind
