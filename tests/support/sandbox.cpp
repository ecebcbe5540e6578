#include "support/sandbox.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sys/wait.h>

#include <cstdlib>
#include <fstream>

#include "base/error.h"
#include "base/escape.h"

namespace samegrind {
namespace {

using Json = nlohmann::json;

std::string text_of(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

Json parsed(const Result& result) {
  Json json = Json::parse(result.out, nullptr, false);
  if (json.is_discarded()) ADD_FAILURE() << "not JSON: " << result;
  return json.is_discarded() ? Json{{"findings", Json::array()}} : json;
}

constexpr const char* prelude = R"(#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#define OUTLINE static __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))
static volatile long sink;
// 1 in the first run in this folder, 2 in the second, and so on: a flake that never fails to show.
INLINE long run_number(void) {
  int fd = open("runs", O_WRONLY | O_CREAT | O_APPEND, 0666);
  return write(fd, "x", 1) == 1 ? lseek(fd, 0, SEEK_CUR) : 0;
}
)";

}  // namespace

std::string Result::at(const std::string& pointer) const {
  const Json json = parsed(*this);
  const Json::json_pointer place(pointer);
  return json.contains(place) ? text_of(json.at(place)) : "(none)";
}

size_t Result::count(const std::string& pointer) const {
  return parsed(*this).value(Json::json_pointer(pointer), Json::array()).size();
}

Strings Result::found(const std::string& check, const std::string& key) const {
  const Json json = parsed(*this);
  Strings values;
  for (const Json& finding : json.at("findings")) {
    if (finding.at("check") != check) continue;
    values.push_back(finding.contains(key) ? text_of(finding.at(key)) : "(none)");
  }
  return values;
}

Strings Result::errors() const {
  const Json json = parsed(*this);
  Strings checks;
  for (const Json& finding : json.at("findings")) {
    if (finding.at("level") == "error") checks.push_back(finding.at("check"));
  }
  return checks;
}

std::ostream& operator<<(std::ostream& stream, const Result& result) {
  return stream << "status " << result.status << "\n" << result.out.substr(0, 6000) << result.err;
}

std::string Sandbox::path(const std::string& name) const {
  return folder_.path() + "/work/" + name;
}

void Sandbox::write(const std::string& name, const std::string& text) const {
  make_folders(parent_folder(path(name)));
  std::ofstream(path(name), std::ios::binary) << text;
}

std::string Sandbox::read(const std::string& name) const { return read_file(path(name)); }

Result Sandbox::shell(const std::string& script) const {
  // These tests may themselves run on GitHub.
  write(
      "../script",
      fmt::format(
          R"(unset "${{!GITHUB_@}}"; export SAMEGRIND_PROGRESS=0 XDG_CACHE_HOME={} {{A,UB}}SAN_OPTIONS={}; {})",
          shell_words({folder_.path() + "/cache"}),
          shell_words({"exitcode=86:log_path=" + folder_.path() + "/sanitizer"}), script));
  make_folders(path(""));
  remove_file(path("../status"));
  const int ending =
      std::system(fmt::format("cd {} && PATH={}:\"$PATH\" timeout -s KILL {} sh -c 'bash ../script "
                              "</dev/null >../out 2>../err; "
                              "echo $? >../status'",
                              shell_words({path("")}),
                              shell_words({parent_folder(SAMEGRIND_BINARY)}), patience_in_seconds)
                      .c_str());
  if (ending != 0)
    ADD_FAILURE() << "this did not end within " << patience_in_seconds << " s:\n" << script;
  for (const std::string& name : list_folder(folder_.path())) {
    if (!name.starts_with("sanitizer.")) continue;
    ADD_FAILURE() << script << "\n" << read("../" + name);
    remove_file(path("../" + name));
  }
  return {ending == 0 ? std::stoi(read("../status")) : -1, read("../out"), read("../err")};
}

std::string Sandbox::must(const std::string& script) const {
  const Result result = shell("set -eo pipefail\n" + script);
  EXPECT_EQ(result.status, 0) << script << "\n" << result;
  return result.out;
}

void Sandbox::compile(const std::string& name, const std::string& source,
                      const std::string& compiler) const {
  write("prelude.h", prelude);
  write(name + ".c", source);
  must(fmt::format(
      "{0} -gdwarf-4 -fno-optimize-sibling-calls -pthread -include prelude.h {1}.c -o {1}",
      compiler + (std::getenv("SAMEGRIND_UBUNTU_FLAGS") != nullptr ? ubuntu_flags : ""), name));
}

void Sandbox::suite(const std::string& top, const std::string& program) const {
  write("samegrind.yaml", fmt::format("{}\n{}\nprograms:\n  prog:\n    command: [./prog]\n    {}\n",
                                      contains(top, "settings:") ? "" : "settings: {baseline: {}}",
                                      top, replace_all(program, "\n", "\n    ")));
}

Result Sandbox::run(const std::string& arguments) const {
  return shell("samegrind run --format json " + arguments);
}

std::string Sandbox::profiler_with(const std::string& fault) const {
  write(
      fault + ".sh",
      fmt::format("#!/bin/sh\nexec {} \"$@\"\n",
                  shell_words({"python3", SAMEGRIND_SOURCE_DIR "/tests/support/profiler_wrapper.py",
                               fault})));
  must(fmt::format("chmod +x {}.sh", fault));
  return fmt::format("--valgrind ./{}.sh --check attribution=off ", fault);
}

void Sandbox::install(const std::string& prefix) const {
  must(shell_words({"cmake", "--install", SAMEGRIND_BUILD_DIR, "--prefix", prefix}));
}

Strings Sandbox::survivors() const {
  Strings lines;
  for (const std::string& name : list_folder("/proc")) {
    const std::string process = "/proc/" + name;
    std::string words;
    // It may have ended since; a zombie has no words.
    if (parse_number(name)) error_of([&] { words = read_file(process + "/cmdline"); });
    if (!words.empty() &&
        (contains(words, folder_.path()) || contains(real_path(process + "/cwd"), folder_.path())))
      lines.push_back(words);
  }
  return lines;
}

std::string as_if_fresh(std::string_view report) {
  return replace_all(replace_all(report, ",\n      \"reused\": true", ""), R"("reused":true,)", "");
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

std::string corpus_folder() {
  const char* folder = std::getenv("SAMEGRIND_CORPUS");
  return folder != nullptr ? folder : "";
}

}  // namespace samegrind
