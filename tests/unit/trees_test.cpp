// What a base is built from, what it is given and what is reused of it: real repositories and
// builds, but scripted runs.
#include <fmt/format.h>
#include <sys/resource.h>

#include <cstdlib>

#include "suite/cpu_features.h"
#include "suite/loader.h"
#include "unit/scripted.h"

namespace samegrind {
namespace {

using testing::Contains;
using testing::Each;

/// A program is a list of numbers. It costs their sum, and that of all in the files that it names.
class Trees : public Sandbox {
 protected:
  void SetUp() override {
    write("repo/p.txt", "1000\n");
    write("repo/.gitignore", "/p\n/out\n/ignored*\n");
    must("touch profiler; chmod +x profiler; git init -q repo");
    build_with("cp p.txt p");
    programs("p: {command: ./p}");
  }
  void TearDown() override { unsetenv("FROM"); }

  void build_with(const std::string& script) const {
    write("repo/build.sh", "set -e\n" + script + "\nchmod +x p\n");
  }
  void programs(const std::string& entries, const std::string& settings = "{a: {}}") const {
    write("repo/samegrind.yaml",
          fmt::format("profiler: ../profiler\nbuild: [[sh, build.sh]]\nrepeats: 1\nsettings: {}\n"
                      "checks: {{profiler: off, cpu-invariance: off}}\nprograms: {{{}}}\n",
                      settings, entries));
  }
  void commit(const std::string& then = "") const {
    must(
        "cd repo; git add -A; git -c user.name=test -c user.email=test@example.invalid commit -qm "
        "c\n" +
        then);
  }

  static void add_up(const std::string& path, uint64_t& sum, Strings& read) {
    for (const std::string& name : is_folder(path) ? list_folder(path) : Strings())
      add_up(join_path(path, name), sum, read);
    if (!is_file(path)) return;
    read.push_back(real_path(path));
    for (const std::string& word : split(read_file(path), " \n"))
      sum += parse_number(word).value_or(0);
  }
  static ScriptedRun run_of(const Job& job) {
    ScriptedRun run{{"main", 0}};
    for (const std::string& word : split(join(job.command, " "), " ")) {
      if (!word.starts_with("/usr/"))
        add_up(join_path(job.program->cwd, word), run.main.cost, run.read);
    }
    if (job.setting == "no-avx2")
      add_up(job.program->cwd + "/no-avx2.txt", run.main.cost, run.read);
    return run;
  }

  /// "1000 -> 2000" for each total, and then each finding that has no figures.
  Strings against(bool resume = false) {
    explained.clear();
    MatrixOptions options{.out = path("results"), .resume = resume};
    options.listener.explanation = [&](std::string_view line) { explained.emplace_back(line); };
    ScriptedExecutor executor(run_of, SIZE_MAX, Cache(path("cache")));
    const auto load = [&] { return load_suite(path("repo/samegrind.yaml"), {}); };
    Base base(load(), "HEAD", {}, executor, options.listener);
    options.base = &base;
    options.selection.baseline = base.commit();
    base.build_checkout(load());
    const Report report = run_matrix(load(), options, executor);
    Strings lines;
    for (const Total& total : report.matrix->totals) {
      if (total.baseline.empty()) continue;
      lines.push_back(fmt::format("{} -> {}", total.baseline.at("instructions"),
                                  total.metrics.at("instructions")));
    }
    for (const Finding& finding : report.findings) {
      if (!finding.growth) lines.push_back(finding.message);
    }
    verdict = report.verdict();
    notes.clear();
    for (const Finding& each : report.notes) notes.push_back(each.message);
    return lines;
  }

  Strings explained;
  Strings notes;
  Verdict verdict = Verdict::incomplete;
};

TEST_F(Trees, AddingAProgramKeepsTheCachedBaseOfTheOthers) {
  commit("echo 2000 >p.txt");
  EXPECT_THAT(against(), ElementsAre("1000 -> 2000"));
  EXPECT_THAT(explained,
              ElementsAre("the base runs p, a, repeat 0: it is not stored",
                          "runs p, a, repeat 0: only --resume reuses the checkout's runs"));
  programs("q: {command: [./p, ./p]}, p: {command: ./p}");
  EXPECT_THAT(against(true), ElementsAre("2000 -> 4000", "1000 -> 2000"));
  EXPECT_THAT(explained, ElementsAre("the base runs q, a, repeat 0: it is not stored",
                                     "runs q, a, repeat 0: it is not stored"));
  must("echo 3000 >repo/p.txt");
  programs("p: {command: ./p}");
  against(true);
  EXPECT_THAT(explained, ElementsAre(testing::EndsWith("repo/p has changed")));
  programs("p: {command: ./p, env: {A: b}}");
  against(true);
  EXPECT_THAT(explained, AllOf(testing::SizeIs(2), Each(HasSubstr("its environment"))));
}

TEST_F(Trees, EveryBaseIsBuiltAtOnePathSoThatACompilersCacheServesIt) {
  build_with("cp p.txt p; pwd >>" + path("built"));
  commit();
  against();
  must("echo 1001 >repo/p.txt; rm repo/p");
  commit();
  against();
  const Strings folders = split(read("built"), "\n");
  ASSERT_EQ(folders.size(), 4U);
  EXPECT_NE(folders[1], folders[0]);
  EXPECT_EQ(folders[1], folders[3]);
}

TEST_F(Trees, RunsThatAreResumedServeTheBaseToo) {
  commit();
  against();
  must("rm -r cache; echo more >repo/README");
  commit();
  EXPECT_THAT(against(true), ElementsAre("1000 -> 1000"));
  EXPECT_THAT(explained, IsEmpty());
}

TEST_F(Trees, AnotherLimitOnResourcesIsAnotherJob) {
  commit("echo 2000 >p.txt");
  against();
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit lower{limit.rlim_cur - 1, limit.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &lower), 0);
  against(true);
  setrlimit(RLIMIT_NOFILE, &limit);
  EXPECT_THAT(explained, AllOf(testing::SizeIs(2), Each(HasSubstr("the machine"))));
}

TEST_F(Trees, UnderAutoTheBaseIsMeasuredUnderJustTheSettingsThatTheCheckoutNeeds) {
  if (candidate_settings().empty()) GTEST_SKIP() << "no hwcaps on this architecture";
  programs("p: {command: ./p}", "auto");
  commit("echo 500 >no-avx2.txt");
  // The second setting comes in a later wave, and no CPU model in any. Under the first, both sides
  // have the same program and inputs, which are measured once.
  EXPECT_THAT(against(), ElementsAre("1000 -> 1000", "1000 -> 1500"));
  using testing::StartsWith;
  EXPECT_THAT(explained, ElementsAre(StartsWith("runs p, baseline"), StartsWith("runs p, no-avx2"),
                                     StartsWith("the base runs p, no-avx2")));
  EXPECT_THAT(against(true), ElementsAre("1000 -> 1000", "1000 -> 1500"));
  EXPECT_THAT(explained, IsEmpty());
}

TEST_F(Trees, AnEarlierBuildIsCompiledAgainIfAFreshOneDiffersAndNoOtherFileIsTouched) {
  build_with(
      "test -e ignored.h || echo 0 >ignored.h\n"
      "test p -nt build.sh || printf '\\177ELF ' | cat - p.txt >p");
  commit("touch -d 2001-01-01 build.sh; sh build.sh; echo mine >ignored.h; echo 2000 >p.txt");
  EXPECT_THAT(against(), ElementsAre("1000 -> 2000"));
  EXPECT_EQ(read("repo/ignored.h"), "mine\n");
}

TEST_F(Trees, ABuildThatStaysStaleIsRefusedUnlessItCostsTheSame) {
  build_with("test -e p || cat *.txt >p");
  commit("sh build.sh; echo 1 >new.txt");
  EXPECT_THAT(against(), ElementsAre("1000 -> 1000"));
  must("cd repo; git rm -q p.txt; echo 3000 >new.txt");
  EXPECT_THAT(
      against(),
      ElementsAre(HasSubstr("stale: instructions came to 1,000 here, but to 3,000 in a fresh")));
}

TEST_F(Trees, AVariableThatNamesTheBuildsOutputLeadsIntoTheBase) {
  setenv("FROM", path("repo/out").c_str(), 1);
  build_with("mkdir -p out; cp p.txt out/lib; cp $FROM/lib p");
  commit("echo 2000 >p.txt");
  EXPECT_THAT(against(), ElementsAre("1000 -> 2000"));
}

TEST_F(Trees, WhatAVariableNamesIsCopiedIfTheBaseCannotBuildWithout) {
  setenv("FROM", path("repo/ignored").c_str(), 1);
  build_with("cat $FROM/lib p.txt >p; cp p $FROM/written");
  commit("mkdir ignored; echo 7 >ignored/lib; echo 2000 >p.txt");
  EXPECT_THAT(against(), ElementsAre("1007 -> 2007"));
  EXPECT_THAT(notes, Contains(HasSubstr("ignored, and was given a copy")));
  EXPECT_EQ(read("repo/ignored/written"), "7\n2000\n");
}

TEST_F(Trees, ABrokenBaseIsNotMendedWithWhatTheCheckoutHasBuilt) {
  setenv("FROM", path("repo/out").c_str(), 1);
  build_with(
      "test out/lib -nt p.txt || { grep -q 2000 p.txt; mkdir -p out; cp p.txt out/lib; }\ncp "
      "out/lib p");
  commit("echo 2000 >p.txt");
  EXPECT_THAT(against(), ElementsAre(HasSubstr("does not build")));
}

TEST_F(Trees, BothSidesHaveInputsThatAreIgnoredLookLikeScriptsOrLieOutside) {
  programs("p: {command: [./p, data, ../outside]}");
  write("repo/data/.gitignore", "*.in\n");
  commit("echo 20 >data/a.in; printf '#!x\\n300' >data/b.in; echo 4 >../outside");
  EXPECT_THAT(against(), ElementsAre("1324 -> 1324"));
}

TEST_F(Trees, ANewInputIsNotTakenForAScriptAndARenamedProgramGetsItToo) {
  programs("p: {command: [sh, -c, 'cat large.in | ./p']}, q: {command: [./p, large.in]}");
  build_with("cp p.txt p");
  write("repo/large.in", "9000");
  commit("echo 10 >small.in; printf '#!/bin/sh\\n2000' | tee p.txt");
  build_with("cp p.txt p; chmod +x p; cp p out");
  programs("p: {command: [sh, -c, 'cat small.in | ./p']}, q: {command: [./out, small.in]}");
  EXPECT_THAT(against(), ElementsAre("1010 -> 2010", "1010 -> 2010"));
}

TEST_F(Trees, AModuleThatHasMovedIsTheBasesOwn) {
  programs("p: {command: [perl, -I, old, bench.pl]}");
  write("repo/old/Work.pm", "1000");
  write("repo/bench.pl", "1");
  commit("git mv old lib; echo 2000 >lib/Work.pm");
  programs("p: {command: [perl, -I, lib, bench.pl]}");
  EXPECT_THAT(against(), ElementsAre("1001 -> 2001"));
}

/// The program is the library's numbers and the test's. A test that says `needs-X` only builds with
/// a library that has `X`.
class Workloads : public Trees {
 protected:
  void SetUp() override {
    Trees::SetUp();
    write("repo/tests/t.txt", "500 needs-old\n");
    write("repo/p.txt", "1000 old\n");
    build_with(
        "for x in $(sed -n 's/.*needs-//p' tests/t.txt); do grep -q $x p.txt; done\ncat p.txt "
        "tests/*.txt >p");
  }
  Strings after(const std::string& library, const std::string& test) {
    write("repo/p.txt", library + "\n");
    write("repo/tests/t.txt", test + "\n");
    return against();
  }
};

TEST_F(Workloads, TheBasesWorkloadJudgesTheNewCode) {
  commit();
  EXPECT_THAT(after("1010 old", "90000"), ElementsAre("1500 -> 1510"));
  EXPECT_THAT(notes, Contains(HasSubstr("edits the workload: tests/t.txt (a guess")));
  EXPECT_THAT(notes,
              Contains("with the new workload, it comes to 91,010 instructions and not 1,510"));
  EXPECT_EQ(verdict, Verdict::pass);
  // A smaller test hides nothing, nor does a new file add to the old one.
  write("repo/tests/new.txt", "7");
  EXPECT_THAT(after("1400 old", "1"), ElementsAre("1500 -> 1900"));
  EXPECT_EQ(verdict, Verdict::fail);
}

TEST_F(Workloads, AChangeToTheWorkloadAlonePassesWithoutAnotherBuild) {
  commit();
  EXPECT_THAT(after("1000 old", "90000"), IsEmpty());
  EXPECT_EQ(verdict, Verdict::pass);
  EXPECT_THAT(explained, testing::SizeIs(2));
}

TEST_F(Workloads, TheNewWorkloadJudgesWhereTheOldOneDoesNotBuild) {
  commit();
  EXPECT_THAT(after("2000 new", "90000"), ElementsAre("91000 -> 92000"));
  // No line of it runs, but it may have changed any test.
  write("repo/tests/sizes.h", "");
  EXPECT_THAT(after("2000 new", "90000 needs-new"), ElementsAre(HasSubstr("were not compared")));
  EXPECT_EQ(verdict, Verdict::pass);
}

TEST_F(Workloads, DataThatACommandNamesIsWorkload) {
  programs("p: {command: [./p, sizes.csv]}");
  write("repo/sizes.csv", "7");
  commit("echo 9000 >sizes.csv");
  EXPECT_THAT(after("1010 old", "500 needs-old"), ElementsAre("1507 -> 1517"));
}

TEST_F(Workloads, TheKeyBeatsTheGuessAndACapHoldsForTheNewWorkload) {
  commit("echo 'workload: []' >>samegrind.yaml");
  EXPECT_THAT(after("1000 old", "900"), ElementsAre("1500 -> 1900"));
  must(
      "cd repo; git checkout -q samegrind.yaml; echo 'workload: ./tests/' >>samegrind.yaml; "
      "echo 'limits: {instructions: {growth: 2%, max: 1800}}' >>samegrind.yaml");
  EXPECT_THAT(after("1000 old", "700"), ElementsAre("1500 -> 1500"));
  EXPECT_EQ(verdict, Verdict::pass);
  after("1000 old", "900");
  EXPECT_EQ(verdict, Verdict::fail);
}

TEST_F(Trees, ATotalThatFallsByNineTenthsIsAWarning) {
  commit("echo 101 >p.txt");
  EXPECT_THAT(against(), ElementsAre("1000 -> 101"));
  write("repo/p.txt", "100");
  EXPECT_THAT(against(), ElementsAre("1000 -> 100", HasSubstr("may no longer do its work")));
  EXPECT_EQ(verdict, Verdict::pass);
}

TEST(WorkloadNames, AreGuessedFromFoldersAndFiles) {
  EXPECT_THAT(guess_workload({"test/suites/a.c", "lib/Tests/b.c", "src/lex_test.go", "bench.c",
                              "src/contest.c", "src/latest/x.c", "include/benchmark/benchmark.h",
                              "src/benchmark.cc"}),
              ElementsAre("bench.*", "lib/Tests/*", "src/*_test.*", "test/*"));
}

TEST(BuildFiles, AreDividedIntoWhatConcernsTestsAndTheRest) {
  const EditedParts parts =
      edited_build_parts("FLAGS = -O2\n\napp: lib.o t.o\n",
                         "FLAGS = -O0\n\napp: lib.o t.o more.o\n", {"tests/more.c"}, false);
  EXPECT_EQ(parts.new_code, "FLAGS = -O0\n\napp: lib.o t.o\n\n");
  EXPECT_EQ(parts.new_tests, "FLAGS = -O2\n\napp: lib.o t.o more.o\n\n");
  EXPECT_FALSE(edited_build_parts("add_test(a p)\n", "add_test(b p)\n", {}, false).code);
  EXPECT_FALSE(edited_build_parts("cc -O2 t.c\n", "cc -O0 t.c\n", {}, true).tests);
}

TEST(TestsBesideCode, AreToldFromItAndPutIntoAnotherVersion) {
  const auto rust = [](const std::string& code, const std::string& test) {
    return fmt::format(
        "fn f() {{\n    {}\n}}\n\n#[cfg(test)]\nmod tests {{\n    #[test]\n    fn t() {{\n        "
        "{}\n    }}\n}}\n",
        code, test);
  };
  const auto parts = [](const std::string& a, const std::string& b) {
    const EditedParts edited = edited_parts(a, b);
    return std::string(edited.code ? "code" : "") + (edited.tests ? "tests" : "");
  };
  EXPECT_EQ(parts(rust("a", "x"), rust("a", "\"}\"")), "tests");
  EXPECT_EQ(parts(rust("a", "x"), rust("b", "x")), "code");
  EXPECT_EQ(parts(rust("a", "x"), rust("b", "y")), "codetests");
  EXPECT_EQ(
      parts("TEST(A, b) { x; }\nint f;\n", "TEST(A, b) { x; }\n\nTEST(A, c)\n{\n  y;\n}\nint f;\n"),
      "tests");
  const auto with_field = [](const std::string& code) {
    return "struct S {\n    #[cfg(test)]\n    calls: u64,\n}\nimpl S {\n    fn f() {\n        " +
           code + "\n    }\n}\n";
  };
  EXPECT_EQ(parts(with_field("a"), with_field("b")), "code");
  EXPECT_EQ(with_tests_of("#[test]\nfn t() {}\nfn f() {}\n", "#[test]\nfn u() {}\n"),
            "\n\nfn f() {}\n#[test]\nfn u() {}\n");
  EXPECT_EQ(with_tests_of("TEST(A, b) {}\nint f;\n", "TEST(A, c) {}\n"),
            "\nTEST(A, c) {}\n#line 2\nint f;\n");
  const std::string mixed = with_tests_of(rust("b", "y"), rust("a", "x"));
  EXPECT_TRUE(mixed.starts_with("fn f() {\n    b\n}\n"));
  EXPECT_EQ(split(mixed, "\n"), split(rust("b", "x"), "\n"));
}

}  // namespace
}  // namespace samegrind
