#include <fmt/format.h>

#include <map>

#include "base/files.h"
#include "base/lists.h"
#include "base/process/tool.h"
#include "base/temporary.h"
#include "tools/init/starter.h"

namespace samegrind {

namespace {

struct CacheEntry {
  std::string type;
  std::string value;
};

std::map<std::string, CacheEntry> cmake_cache_in(const std::string& folder) {
  const std::string path = folder + "/CMakeCache.txt";
  std::map<std::string, CacheEntry> entries;
  // "NAME:TYPE=VALUE".
  for (const std::string& line : split(is_file(path) ? read_file(path) : "", "\r\n")) {
    const size_t colon = line.find(':');
    const size_t equals = line.find('=');
    if (line.starts_with('#') || line.starts_with("//") || colon > equals ||
        equals == std::string::npos)
      continue;
    entries[line.substr(0, colon)] = {line.substr(colon + 1, equals - colon - 1),
                                      line.substr(equals + 1)};
  }
  return entries;
}

/// The options in which the build folder differs from one that is configured afresh. A base that is
/// built without them would be another program.
Strings cmake_options(const std::string& folder, CommandRunner& runner) {
  const TemporaryFolder fresh;
  const std::map<std::string, CacheEntry> given = cmake_cache_in(folder);
  run_tool(runner, {"cmake", "-B", fresh.path()}, real_path("."));
  const std::map<std::string, CacheEntry> usual = cmake_cache_in(fresh.path());
  Strings options;
  for (const auto& [name, entry] : given) {
    const auto& [type, value] = entry;
    const bool is_compiler = name == "CMAKE_C_COMPILER" || name == "CMAKE_CXX_COMPILER";
    const bool is_choice =
        is_compiler || type == "BOOL" || type == "STRING" || type == "UNINITIALIZED";
    // What only an option brings about is mostly a finding of CMake's, or a default.
    const bool differs = usual.contains(name) ? usual.at(name).value != value
                                              : type == "UNINITIALIZED" ||
                                                    (type == "BOOL" && !name.starts_with("CMAKE_"));
    if (is_choice && differs && !contains(value, real_path(folder)))
      options.push_back(fmt::format("-D{}={}", name, value));
  }
  return options;
}

}  // namespace

std::vector<Strings> guess_build(const std::string& file, CommandRunner& runner) {
  const std::string path = normal_path(shown_path(file));
  for (std::string folder = parent_folder(path); !path.starts_with('/') && folder != ".";
       folder = parent_folder(folder)) {
    if (!is_file("CMakeLists.txt") || !is_file(folder + "/CMakeCache.txt")) continue;
    return {Strings{"cmake", "-B", folder} + cmake_options(folder, runner),
            {"cmake", "--build", folder, "--parallel", "4"}};
  }
  if (is_file("Cargo.toml") && path.starts_with("target/release/"))
    return {{"cargo", "build", "--release"}};
  if (is_file("Cargo.toml") && path.starts_with("target/debug/")) return {{"cargo", "build"}};
  if (is_file("Makefile") && !is_file("CMakeCache.txt") && !is_file("configure")) return {{"make"}};
  return {};
}

}  // namespace samegrind
