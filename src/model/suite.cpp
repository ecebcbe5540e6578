#include "model/suite.h"

#include "base/lists.h"
#include "model/function_names.h"

namespace samegrind {

Strings thread_policy_names() { return {"warn", "calls", "cost"}; }

Strings engine_names() { return {"auto", "counter", "callgrind"}; }
std::string name_of(EngineName engine) { return engine_names().at(static_cast<size_t>(engine)); }

Strings keep_names() { return {"all", "failing", "none"}; }

std::string name_of(ThreadPolicy policy) {
  return thread_policy_names().at(static_cast<size_t>(policy));
}

Strings golden_level_names() { return {"total", "shape", "cost", "process"}; }
std::string name_of(GoldenLevel level) {
  return golden_level_names().at(static_cast<size_t>(level));
}

std::string name_of(Keep keep) { return keep_names().at(static_cast<size_t>(keep)); }

Strings test_runner_names() { return {"ctest", "meson", "cargo", "go"}; }
std::string name_of(TestRunner runner) {
  return test_runner_names().at(static_cast<size_t>(runner));
}
std::string title_of(TestRunner runner) {
  return Strings{"CTest", "Meson", "Cargo", "Go"}.at(static_cast<size_t>(runner));
}

Strings usual_build(TestRunner runner, const std::string& folder) {
  // `true` is started in the place of each test executable.
  const char* go = "go test -vet=off -exec=true ./...";
  // With several units, an edit moves functions between them, and changes what is inlined
  // elsewhere.
  const char* cargo =
      "cargo test --no-run --release --workspace --tests --benches --target-dir target/samegrind "
      "--config profile.release.debug=true --config profile.release.strip=false "
      "--config profile.release.codegen-units=1";
  return (folder == "." ? Strings() : Strings{"env", "-C", folder}) +
         split(runner == TestRunner::go ? go : cargo, " ");
}

bool Program::is_named(const std::string& pattern, const std::string& measurement) const {
  return !measurement.empty() &&
         (region.empty() ? matches_glob(pattern, measurement) : selects(pattern, measurement));
}

Limits Program::limits_of(const std::string& measurement, Limits usual) const {
  for (const auto& [pattern, own_limits] : measurements) {
    if (!is_named(pattern, measurement)) continue;
    // Time would take back what a wider limit on instructions allows.
    if (own_limits.contains(instructions_metric))
      std::erase_if(usual, [](const auto& entry) { return entry.second.is_default; });
    for (const auto& [metric, limit] : own_limits) usual[metric] = limit;
  }
  return usual;
}

Limits Program::all_limits(Limits usual) const {
  for (const auto& [pattern, own_limits] : measurements) {
    for (const auto& [metric, limit] : own_limits) {
      if (!usual[metric].is_on()) usual[metric] = limit;
    }
  }
  return usual;
}

std::string Suite::without_secrets(std::string printed) const {
  // The longest go first, since one may hold another. A tool's output is cut into lines.
  std::multimap<size_t, std::pair<std::string, std::string>, std::greater<>> pieces;
  for (const auto& [name, value] : secrets) {
    for (const std::string& line : split(value, "\r\n")) pieces.insert({line.size(), {line, name}});
  }
  for (const auto& [size, piece] : pieces) {
    if (size >= shortest_secret)
      printed = replace_all(printed, piece.first, "${" + piece.second + "}");
  }
  return printed;
}

}  // namespace samegrind
