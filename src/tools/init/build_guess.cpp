#include <fmt/format.h>

#include <map>

#include "base/files.h"
#include "base/lists.h"
#include "base/process/tool.h"
#include "base/temporary.h"
#include "runs/cases/cases.h"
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

/// The folder of the sources, and the options in which the build folder differs from one that is
/// configured afresh. A base that is built without them would be another program.
Strings cmake_options(const std::string& folder, const std::string& sources,
                      CommandRunner& runner) {
  const TemporaryFolder fresh;
  const std::map<std::string, CacheEntry> given = cmake_cache_in(folder);
  Strings options = sources == "." ? Strings() : Strings{"-S", sources};
  run_tool(runner, Strings{"cmake", "-B", fresh.path()} + options, real_path("."));
  const std::map<std::string, CacheEntry> usual = cmake_cache_in(fresh.path());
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

std::vector<Strings> meson_setup_like(const std::string& folder, const std::string& other,
                                      const Strings& options) {
  Strings setup = {"meson", "setup", folder};
  // "NAME = VALUE", for each option that the user has given.
  const std::string given = read_file_or_nothing(other + "/meson-private/cmd_line.txt");
  for (const std::string& line : split(given, "\r\n")) {
    const size_t equals = line.find(" = ");
    const std::string name = line.substr(0, equals);
    if (equals == std::string::npos ||
        (!options.empty() && is_among(name, {"buildtype", "optimization", "debug"})))
      continue;
    if (name != "native_file" && name != "cross_file") {
      setup.push_back(fmt::format("-D{}={}", name, line.substr(equals + 3)));
      continue;
    }
    // As in "['/a/b.ini', '/a/c.ini']".
    const Strings pieces = split(line, "'");
    for (size_t i = 1; i < pieces.size(); i += 2)
      setup.push_back(fmt::format("--{}={}", replace_all(name, "_", "-"), shown_path(pieces[i])));
  }
  // CC and CXX are only on record in the commands that it has made of them.
  Strings compilers;
  const std::string rules = read_file_or_nothing(other + "/build.ninja");
  for (const auto& [language, variable] : {std::pair("c", "CC="), {"cpp", "CXX="}}) {
    const std::string start = fmt::format("rule {}_COMPILER\n command = ", language);
    const size_t at = rules.find(start);
    if (at == std::string::npos) continue;
    const Strings words =
        split(rules.substr(at + start.size(), rules.find(" $ARGS", at) - at - start.size()), " ");
    if (!is_among(words.back(), {"cc", "c++"})) compilers.push_back(variable + words.back());
  }
  if (!compilers.empty()) setup = Strings{"env"} + compilers + setup;
  return {setup + options, meson_build(folder)};
}

std::optional<std::vector<Strings>> guess_build(const std::string& file, CommandRunner& runner) {
  using Commands = std::vector<Strings>;
  const std::string path = normal_path(shown_path(file));
  for (std::string folder = parent_folder(path); !path.starts_with('/') && folder != ".";
       folder = parent_folder(folder)) {
    if (is_file("meson.build") && is_meson_folder(folder))
      return meson_setup_like(folder, folder, {});
    if (!is_file(folder + "/CMakeCache.txt")) continue;
    const std::string home = real_path(cmake_cache_in(folder)["CMAKE_HOME_DIRECTORY"].value);
    const std::string sources = home.starts_with(real_path(".") + "/") ? shown_path(home) : ".";
    if (is_file(sources + "/CMakeLists.txt"))
      return Commands{Strings{"cmake", "-B", folder} + cmake_options(folder, sources, runner),
                      {"cmake", "--build", folder, "--parallel", "4"}};
  }
  if (is_file("Cargo.toml") && path.starts_with("target/release/"))
    return Commands{{"cargo", "build", "--release"}};
  if (is_file("Cargo.toml") && path.starts_with("target/debug/"))
    return Commands{{"cargo", "build"}};
  if (is_file("go.mod") && path.ends_with(".test") && !path.starts_with('/'))
    return Commands{
        {"go", "test", "-c", "-o", path, contains(path, "/") ? "./" + parent_folder(path) : "."}};
  const bool has_makefile = is_file("GNUmakefile") || is_file("makefile") || is_file("Makefile");
  if (has_makefile && !is_file("CMakeCache.txt") && !is_file("configure"))
    return Commands{{"make"}};
  return std::nullopt;
}

}  // namespace samegrind
