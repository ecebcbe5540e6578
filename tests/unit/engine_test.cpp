// The executor's side of an engine, and regions, with scripted runs.
#include "engine/engine.h"

#include <fmt/format.h>

#include <mutex>

#include "runs/cases/cases.h"
#include "unit/scripted.h"

namespace samegrind {
namespace {

/// A job gives as many samples as its repeat says, and one with the repeat 1 has to be made again.
class CountingEngine final : public Engine {
  [[nodiscard]] EngineName name() const override { return EngineName::callgrind; }
  Command prepare(Job& job) const override { return engine_named(name()).prepare(job); }
  [[nodiscard]] std::optional<Job> replacement(const Job& job,
                                               const Ending& /*ending*/) const override {
    if (job.repeat != 1) return std::nullopt;
    Job other = job;
    other.repeat = 2;
    return other;
  }
  [[nodiscard]] std::vector<Collected> collect(const Job& job,
                                               const Ending& /*ending*/) const override {
    return std::vector<Collected>(job.repeat, {job.blank_sample()});
  }
};

using Engines = Scripted;

TEST_F(Engines, AJobMayGiveAnyNumberOfSamples) {
  scripted_suite("");
  const Case subject(loaded.programs.at(0));
  const Profiler profiler{"valgrind"};
  const CountingEngine engine;
  const auto describe = [&](size_t index) {
    Job job(subject, profiler);
    job.engine = &engine;
    job.repeat = static_cast<unsigned>(index);
    job.root = path("");
    return job;
  };
  std::mutex mutex;
  std::vector<size_t> samples(4);
  const auto use = [&](size_t index, const Sample& /*sample*/, const RunFiles& /*files*/) {
    const std::lock_guard lock(mutex);
    ++samples.at(index);
  };
  ASSERT_TRUE(ScriptedExecutor(script).measure({4, describe, use}));
  EXPECT_THAT(samples, ElementsAre(0, 2, 2, 3));
}

class FindingRegions : public Scripted {
 protected:
  /// Each as its name, and then what Callgrind is told or what is wrong with it.
  Strings regions(const std::string& patterns, const Call& main) {
    scripted_suite("", {{"p", "region: [" + patterns + "]"}});
    ScriptedExecutor executor([&](const Job&) { return ScriptedRun{main}; });
    Strings lines;
    for (const Case& region : expand_suite(loaded, {}, executor).cases) {
      lines.push_back(
          region.id.name + ": " +
          (region.problem ? region.problem->message + join(region.problem->details, "")
                          : replace_all(join(region.profiler_args, " "), "--toggle-collect=", "")));
    }
    return lines;
  }
};

TEST_F(FindingRegions, ALibraryOnlyMatchesIfOwnCodeDoesNot) {
  const Call main{
      "main", 1, {{"parse_a"}, {"parse_b"}, library("parse_line", 1), library("qsort", 1)}};
  EXPECT_THAT(regions("'parse_*', qsort", main),
              ElementsAre("parse_a: parse_a", "parse_b: parse_b", "qsort: qsort"));
}

TEST_F(FindingRegions, CopiesAreToggledTogetherUnlessOneLeadsToAnother) {
  EXPECT_THAT(regions("f", {"main", 1, {{"f", 9}, {"f.constprop.0", 1}}}),
              ElementsAre("f: f f.constprop.0"));
  EXPECT_THAT(regions("f", {"main", 1, {{"f", 9, {{"g", 1, {{"f.part.0"}}}}}, {"f.part.0"}}}),
              ElementsAre("f: f", "f.part.0: f.part.0"));
}

TEST_F(FindingRegions, WhatCannotBeMeasuredIsACaseWithAProblem) {
  const Call main{"main", 1, {{"ns::parse()"}, {"f(char*)"}, {"f(char&)"}}};
  EXPECT_THAT(regions("parse", main),
              ElementsAre(AllOf(HasSubstr("matches no function"), HasSubstr("ns::parse"))));
  EXPECT_THAT(regions("f", main),
              ElementsAre("f(char&): f(char&)", HasSubstr("cannot be told from f(char&)")));
}

}  // namespace
}  // namespace samegrind
