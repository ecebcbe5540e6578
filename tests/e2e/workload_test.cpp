// `run --against` on changes that edit tests.
#include <fmt/format.h>

#include "support/sandbox.h"

namespace samegrind {
namespace {

class EditedTests : public Sandbox {
 protected:
  void commit(const std::string& keys) const {
    write("samegrind.yaml",
          "repeats: 1\nsettings: {baseline: {}}\nchecks: {profiler: off}\n" + keys);
    write(".gitignore", "/app\n/build\n/out*\n*.o\n");
    must(
        "git init -q; git add -A; git -c user.name=test -c user.email=test@example.invalid commit "
        "-qm base");
  }
  [[nodiscard]] Result against(const std::string& more = "") const {
    return run("--against HEAD " + more);
  }
  void library(int rounds) const {
    write("src/work.c",
          fmt::format("volatile long sink;\nvoid work(long n) {{\n  for (long i = n * {}; "
                      "i > 0; --i) sink += i;\n}}\n",
                      rounds));
  }
};

TEST_F(EditedTests, AddedChecksPassAndASlowdownBesideThemFailsAtItsLine) {
  library(100);
  write("tests/t.c", "void work(long);\nint main(void) { work(100); }\n");
  write("Makefile", fmt::format("app: src/work.o tests/t.o\n\tgcc $^ -o $@\n%.o: %.c\n\tgcc -g -c "
                                "$< -o $@; echo $< >>{}\n",
                                path("../compiled")));
  commit("build: make\nprograms: {app: {command: ./app}}");
  write("tests/t.c", "void work(long);\nint main(void) { work(100); work(900); }\n");
  library(101);
  const Result fine = against();
  EXPECT_EQ(fine.status, 0) << fine;
  EXPECT_EQ(fine.at("/measurements/0/workload"), "base");
  EXPECT_THAT(split(read("../compiled"), "\n"),
              ElementsAre("src/work.c", "tests/t.c", "src/work.c", "tests/t.c", "src/work.c"));
  library(130);
  const Result slower = against();
  EXPECT_THAT(slower.found("regression", "file"), ElementsAre("src/work.c")) << slower;
  EXPECT_THAT(slower.found("regression", "line"), ElementsAre("3"));
}

TEST_F(EditedTests, AFileOfTestsThatTheMakefileGainsOrLosesIsWorkload) {
  const auto makefile = [&](const std::string& tests) {
    write("Makefile", "app: src/work.c " + tests + "\n\tgcc -g $^ -o $@\n");
  };
  const auto extra = [&](const std::string& name) {
    write(name,
          "void work(long);\n__attribute__((constructor)) static void more(void) { work(200); }\n");
  };
  library(100);
  write("tests/t.c", "void work(long);\nint main(void) { work(100); }\n");
  extra("tests/old.c");
  makefile("tests/t.c tests/old.c");
  commit("build: make\nprograms: {app: {command: ./app}}");
  extra("tests/new.c");
  makefile("tests/t.c tests/old.c tests/new.c");
  EXPECT_EQ(against().status, 0);
  must("rm app tests/new.c tests/old.c");
  makefile("tests/t.c");
  library(300);
  EXPECT_THAT(against().found("regression", "file"), ElementsAre("src/work.c"));
}

TEST_F(EditedTests, ATestOfCTestThatIsShrunkOrRenamedStillJudgesTheNewCode) {
  const auto project = [&](const std::string& tests) {
    write("CMakeLists.txt",
          "cmake_minimum_required(VERSION 3.20)\nproject(p "
          "C)\nenable_testing()\nadd_executable(app src/work.c tests/t.c)\n" +
              tests);
  };
  library(100);
  write("tests/t.c",
        "#include <stdlib.h>\nvoid work(long);\nint main(int n, char** words) { "
        "work(atol(words[1])); }\n");
  project("add_test(shrunk app 300)\nadd_test(old app 100)\n");
  commit(
      "build: [cmake -B build -DCMAKE_C_FLAGS=-g, cmake --build build]\ndiscover: {ctest: build}");
  project("add_test(shrunk app 0)\nadd_test(new app 100)\n");
  library(300);
  const Result result = against();
  EXPECT_THAT(result.errors(), ElementsAre("regression", "regression")) << result;
  EXPECT_THAT(result.out,
              AllOf(HasSubstr("Samegrind-Accept: shrunk"), HasSubstr("Samegrind-Accept: old"),
                    HasSubstr("may no longer do its work")));
}

TEST_F(EditedTests, ATestThatBeginsToCallTheLibraryIsNoSlowdown) {
  library(100);
  write("tests/t.c", "void work(long);\nint main(void) {}\n");
  commit("build: gcc -g src/work.c tests/t.c -o app\nprograms: {app: {command: ./app}}");
  write("tests/t.c", "void work(long);\nint main(void) { work(100); }\n");
  EXPECT_EQ(against().status, 0);
}

TEST_F(EditedTests, ABlockThatAMacroSwitchesOnIsNoSlowdownAndHidesNone) {
  library(100);
  write("src/config.h", "#define BIG 0\n#define SMALL 100\n");
  write("tests/t.c", R"(#include "../src/config.h"
void work(long);
#if BIG
static void big(void) { work(200); }
#endif
int main(void) {
#ifdef SMALL
  work(SMALL);
# if BIG
  big();
# endif
#endif
})");
  commit("build: gcc -g src/work.c tests/t.c -o app\nprograms: {app: {command: ./app}}");
  must("sed -i 's/BIG 0/BIG 1/' src/config.h");
  const Result fine = against();
  EXPECT_EQ(fine.status, 0) << fine;
  EXPECT_THAT(fine.out,
              AllOf(HasSubstr("workload, at tests/t.c:9."), Not(HasSubstr("Samegrind-Accept"))));
  library(110);
  EXPECT_THAT(against().errors(), ElementsAre("regression"));
}

TEST_F(EditedTests, NoOtherBlockExcusesASlowdown) {
  const auto fails_with = [&](const std::string& test, const std::string& edit) {
    must("rm -rf .git app");
    write("src/config.h", "#define BIG 0\n");
    write("src/work.c", R"(#include <unistd.h>
volatile long sink;
void work(long n) { for (n *= 100; n > 0; --n) ++sink; }
void rest(void) { usleep(10000); }
void each(void (*visit)(void)) { for (int i = 0; i < 0; ++i) visit(); })");
    write("tests/t.c", "#include \"../src/config.h\"\nvoid work(long), rest(), each();\n" + test);
    commit("build: gcc -g src/work.c tests/t.c -o app\nprograms: {app: {command: ./app}}");
    must("sed -i 's/BIG 0/BIG 1/;" + edit + "' src/*");
    return against().status == 1;
  };
  // One that was compiled before, one that replaces another, one inside another, and another
  // metric.
  EXPECT_TRUE(fails_with(
      "#ifdef __linux__\nvoid v(void) { work(99); }\n#endif\nint main(void) { each(v); }",
      "s/< 0/< 9/"));
  EXPECT_TRUE(
      fails_with("int main(void) {\n#if BIG\nwork(99); work(1);\n#else\nwork(100);\n#endif\n}",
                 "s/= 100/= 150/"));
  EXPECT_TRUE(
      fails_with("void h(void) {\n#if BIG\nwork(100);\n#endif\n}\nint main(void) { work(100); "
                 "h();\n#if BIG\nh();\n#endif\n}",
                 "s/= 100/= 300/"));
  EXPECT_TRUE(fails_with("int main(void) { rest(); work(10);\n#if BIG\nwork(100);\n#endif\n}",
                         "s/(10000)/(20000)/"));
}

TEST_F(EditedTests, WhereNoMixtureBuildsACaseIsJudgedThoughMainLiesInAnEditedFile) {
  library(100);
  must("echo 'void old(void) {}' >>src/work.c");
  write("tests/main.c",
        "void test_it(void), old(void);\nint main(int n, char** words) {\n  old();\n"
        "  if (words[1][0] == 'l') __builtin_puts(\"it\"); else test_it();\n}\n");
  write("tests/t.c", "void work(long);\nvoid test_it(void) { work(100); }\n");
  commit(
      "build: gcc -g src/work.c tests/main.c tests/t.c -o app\nprograms: {app: {command: ./app, "
      "cases: {list: [list], run: ['{case}'], body: test_it}}}");
  must("sed -i 's/old/renamed/; s/100/130/' src/work.c tests/main.c");
  EXPECT_THAT(against().found("regression", "file"), ElementsAre("src/work.c"));
}

TEST_F(EditedTests, WhereNoMixtureBuildsAProgramWithTheSameBytesIsNoWarning) {
  library(100);
  write("tests/t.c", "void work(long);\nint main(void) { work(100); }\n");
  write("tests/names.h", "old");
  write("names", "old");
  commit(
      "build: [cmp names tests/names.h, gcc -g src/work.c tests/t.c -o app]\nprograms: {app: "
      "{command: ./app}}");
  must("sed -i s/old/new/ names tests/names.h");
  const Result result = against();
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.found("regression", "message"), IsEmpty());
}

TEST_F(EditedTests, ABenchmarkInOneFileIsJudgedAsItIs) {
  write("bench/b.c", "volatile long sink;\nint main(void) { while (++sink < 9000) {} }\n");
  commit("build: gcc -g bench/b.c -o app\nprograms: {app: {command: ./app}}");
  must("sed -i s/9000/20000/ bench/b.c");
  EXPECT_THAT(against().errors(), ElementsAre("regression"));
}

TEST_F(EditedTests, CasesThatAreRenamedDisabledOrSkippedStillJudgeTheNewCodeAlsoInShards) {
  const auto tests = [&](const std::string& cases) {
    write("tests/t.cpp", "#include <gtest/gtest.h>\nextern \"C\" void work(long);\n" + cases);
  };
  library(100);
  tests("TEST(T, Old) { work(50); }\nTEST(T, Off) { work(50); }\nTEST(T, Skips) { work(50); }\n");
  commit(
      R"(build: [gcc -g -c src/work.c, g++ -g -c tests/t.cpp, g++ work.o t.o -o app -lgtest_main -lgtest]
programs: {app: {command: ./app, cases: googletest}})");
  tests(
      "TEST(T, New) { work(1); }\nTEST(T, DISABLED_Off) {}\nTEST(T, Skips) { GTEST_SKIP(); "
      "}\nTEST(T, Exits) { exit(0); }\n");
  library(200);
  const Result whole = against();
  EXPECT_THAT(whole.found("regression", "measurement"),
              ElementsAre("T.New", "T.Off", "T.Old", "T.Skips"))
      << whole;
  EXPECT_THAT(whole.errors(), ElementsAre("run", "regression", "regression", "regression"));
  EXPECT_THAT(whole.found("run", "message"), ElementsAre(HasSubstr("before its body returned")));
  for (const char* shard : {"1", "2"})
    EXPECT_EQ(
        shell(fmt::format("rm -f app; samegrind run --against HEAD --shard {0}/2 --out out{0}",
                          shard))
            .status,
        1);
  EXPECT_EQ(shell("samegrind merge out1 out2 --format json").found("regression", "message"),
            whole.found("regression", "message"));
}

TEST_F(EditedTests, ADeletedTestOfCTestJudgesTheNewCode) {
  library(100);
  write("tests/t.c",
        "#include <stdlib.h>\nvoid work(long);\nint main(int argc, char** argv) { "
        "work(atoi(argv[1])); }\n");
  write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.22)\nproject(p "
        "C)\nenable_testing()\nadd_subdirectory(tests)\n");
  const std::string list = "add_executable(t t.c ../src/work.c)\nadd_test(NAME none COMMAND t 0)\n";
  write("tests/CMakeLists.txt", list + "add_test(NAME much COMMAND t 100)\n");
  commit(
      "build: [cmake -B build -DCMAKE_BUILD_TYPE=Debug, cmake --build build]\ndiscover: {ctest: "
      "build}");
  write("tests/CMakeLists.txt", list);
  library(200);
  const Result result = against();
  EXPECT_THAT(result.found("regression", "program"), ElementsAre("much")) << result;
  EXPECT_EQ(result.status, 1);
}

TEST_F(EditedTests, InRustAnEditOfATestsBodyIsNoSlowdown) {
  const auto source = [&](int rounds, int size) {
    write("lib.rs", fmt::format(R"(pub fn work(n: u64) -> u64 {{
    (0..n * {}).sum()
}}

#[test]
fn sums() {{
    assert!(work({}) > 0);
}}
)",
                                rounds, size));
  };
  source(100, 10);
  commit("build: rustc --test -g lib.rs -o app\nprograms: {app: {command: ./app, cases: libtest}}");
  source(101, 90);
  const Result fine = against();
  EXPECT_EQ(fine.status, 0) << fine;
  must("rm app");
  source(150, 2);
  EXPECT_THAT(against().errors(), ElementsAre("regression"));
}

}  // namespace
}  // namespace samegrind
