// `--against` with real repositories and builds, but scripted runs.
#include <fmt/format.h>

#include <cstdlib>
#include <random>
#include <set>

#include "judge/conclusion.h"
#include "report/json.h"
#include "runs/base.h"
#include "suite/loader.h"
#include "unit/scripted.h"

namespace samegrind {
namespace {

TEST(Roots, OnlyAPathThatBeginsAtTheRootIsMoved) {
  for (const auto& [text, moved] : std::vector<std::pair<std::string, std::string>>{
           {"/app", "/new"},
           {"/app/lib/app/bench.sh", "/new/lib/app/bench.sh"},
           {"--in=/app/a,/app/b:/app", "--in=/new/a,/new/b:/new"},
           {"-I/app/include", "-I/new/include"},
           {"cd '/app' && /app/x </app/y", "cd '/new' && /new/x </new/y"},
           {"file:///app/db", "file:///new/db"}})
    EXPECT_EQ((Roots{"/app", "/new"}.moved(text)), moved);
  for (const std::string text : {"lib/app/bench.sh", "./app/prog", "../app", "/usr/app/x", "/apple",
                                 "/app.old/x", "-I../app", "-Ilib/x/app"})
    EXPECT_EQ((Roots{"/app", "/new"}.moved(text)), text);
}

/// A repository, a change to it and the ways to judge that, all drawn from the test's number.
///
/// A program is a list of numbers, which the build takes from its source, from a variable and from
/// a file outside the repository. A run adds those of a second such file, and costs their sum.
class AnyWayToCompare : public Sandbox, public testing::WithParamInterface<unsigned> {
 protected:
  void TearDown() override { unsetenv("BUILD_EXTRA"); }

  size_t draw(size_t choices) { return random_() % choices; }
  std::string one_of(const Strings& choices) { return choices[draw(choices.size())]; }

  static ScriptedRun run_of(const Job& run) {
    const std::string data = run.command.at(1);
    const Strings words = split(read_file(run.program->executable) + read_file(data), " \n");
    uint64_t cost = 0;
    for (const std::string& word : words) cost += parse_number(word).value_or(0);
    if (is_among("slow-under-" + run.setting, words)) cost += 500;
    // The pins cost something, so sides that were measured in different ways would show.
    if (!run.traced_pins.empty()) cost += 300;
    if (run.traced_pins.empty() && is_among("noisy", words))
      cost += uint64_t{400} * (run.repeat % 2);
    return {.main = {"main", 1, {{"work", cost}}}, .read = {data}};
  }

  void draw_machine() {
    setenv("BUILD_EXTRA", one_of({"0", "0", "700"}).c_str(), 1);
    write("for-build", one_of({"0\n", "0\n", "900\n"}));
    write("for-runs", one_of({"0\n", "0\n", "800\n"}));
  }

  /// Returns what should fail.
  Strings draw_change() {
    must("rm -rf repo cache");
    std::string suite =
        "profiler: ../profiler\nbuild: [[sh, build.sh]]\nsettings: {a: {}, b: {}}\n";
    suite += "checks: {profiler: off, determinism: off, cpu-invariance: off}\nkeep: " +
             one_of({"all", "failing", "none"}) + "\nprograms:\n";
    std::map<std::string, std::string> changed;
    Strings failures;
    for (const std::string name : {"p", "q", "r"}) {
      suite += fmt::format("  {0}: {{command: [./{0}, {1}]}}\n", name, path("for-runs"));
      write("repo/" + name + ".txt", "1000 " + one_of({"", "", "noisy"}) + "\n");
      const std::string work = one_of({"1000", "1000", "1010", "700", "1200", "1000 slow-under-b"});
      changed[name] = work + " " + one_of({"", "", "noisy"}) + "\n";
      if (work == "1200") failures.push_back("error regression " + name + "/a work");
      if (work == "1200" || contains(work, "slow"))
        failures.push_back("error regression " + name + "/b work");
    }
    write("repo/samegrind.yaml", suite);
    write(
        "repo/build.sh",
        fmt::format("for p in p q r; do echo $BUILD_EXTRA | cat - $p.txt {} >$p; chmod +x $p; done",
                    path("for-build")));
    must(R"(touch profiler; chmod +x profiler; cd repo; git init -q; git add -A
git -c user.name=test -c user.email=test@example.invalid commit -qm base)");
    // The cache is filled from the checkout or from a base, perhaps on a machine in another state.
    draw_machine();
    if (draw(2) == 0) write("repo/p.txt", "1\n");
    against({.out = "resumed"}, true);
    for (const auto& [name, text] : changed) write("repo/" + name + ".txt", text);
    if (draw(2) == 0) draw_machine();
    return failures;
  }

  Report against(MatrixOptions options, bool is_cached, size_t most = SIZE_MAX) {
    options.out = path(options.out);
    options.json_of = [](const Report& report) { return json_of(report); };
    profiled_in_base.clear();
    const auto script = [&](const Job& run) {
      if (!run.program->read_only.empty() && run.repeat < 2)
        profiled_in_base.insert(run.program->name);
      return run_of(run);
    };
    ScriptedExecutor executor(script, most, is_cached ? Cache(path("cache")) : Cache());
    const auto load = [&] { return load_suite(path("repo/samegrind.yaml"), {}); };
    Base base(load(), "HEAD", {}, executor, options.listener);
    options.base = &base;
    options.selection.baseline = base.commit();
    base.build_checkout(load());
    return run_matrix(load(), options, executor);
  }

  std::set<std::string> profiled_in_base;

 private:
  std::mt19937 random_{GetParam()};
};

TEST_P(AnyWayToCompare, FreshCachedResumedAndShardedRunsGiveTheSameFindings) {
  for (int round = 0; round < 3; ++round) {
    const Strings failures = draw_change();
    SCOPED_TRACE(must("cd repo; git diff; tail samegrind.yaml ../for-*"));
    const Report report = against({.out = "fresh"}, false);
    // A program that the change leaves as it was is measured once.
    const Strings edited =
        split(replace_all(must("cd repo; git diff --name-only"), ".txt", ""), "\n");
    EXPECT_THAT(profiled_in_base, testing::ElementsAreArray(edited));
    ASSERT_EQ(summary_of_findings(report), failures);
    const Strings fresh = verdict_of(report);

    ASSERT_EQ(verdict_of(against({.out = "cached"}, true)), fresh);
    ASSERT_EQ(verdict_of(against({.out = "cached"}, true)), fresh);
    EXPECT_THAT(profiled_in_base, IsEmpty()) << "the base should come from the cache by now";

    if (draw(2) == 0)
      error_of([&] { against({.out = "resumed", .resume = true}, false, draw(40)); });
    ASSERT_EQ(verdict_of(against({.out = "resumed", .resume = true}, true)), fresh);

    const auto count = static_cast<unsigned>(2 + draw(3));
    Strings shards;
    for (unsigned index = 1; index <= count; ++index) {
      against({.selection = {.shard = Shard{index, count}}, .out = std::to_string(index)},
              draw(2) == 0);
      shards.push_back(path(std::to_string(index)));
    }
    const auto json = [](const Report& merged) { return json_of(merged); };
    ASSERT_EQ(verdict_of(merge_shards(shards, path("merged"), {}, json).report), fresh);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, AnyWayToCompare, testing::Range(0U, 6U));

}  // namespace
}  // namespace samegrind
