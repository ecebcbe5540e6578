#include "support/sandbox.h"

// `discover`, with a real CMake project.
namespace samegrind {

namespace {

class Discover : public Sandbox {
 protected:
  void SetUp() override {
    write("lib.c",
          "volatile long sink;\nvoid work(int n) {\n  for (int i = 0; i < n; ++i) sink++;\n}\n");
    write("tool.c", R"(#include <stdio.h>
#include <stdlib.h>
#include <string.h>
void work(int n);
int main(int count, char** words) {
  if (strcmp(words[1], "needs") == 0) return !fopen("made", "r") || strcmp(getenv("MODE"), "a-b") != 0;
  work(10000);
  puts("done");
  fflush(stdout);
  fputs("aside\n", stderr);
  puts("end");
  return atoi(words[1]);
})");
    write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
project(p C)
option(WITH_TESTS "" OFF)
add_compile_options(-gdwarf-4)
add_library(lib SHARED lib.c)
add_executable(tool tool.c)
target_link_libraries(tool lib)
if(NOT WITH_TESTS)
  return()
endif()
enable_testing()
function(test name argument)
  add_test(NAME ${name} COMMAND tool ${argument})
  set_tests_properties(${name} PROPERTIES LABELS all ${ARGN})
endfunction()
test(plain 0 LABELS quick)
test(expected 3 WILL_FAIL ON)
test(by-output 4 PASS_REGULAR_EXPRESSION "do+ne.aside.end")
test(skips 77 SKIP_RETURN_CODE 77)
test(disabled 1 DISABLED ON)
test(broken 0 WILL_FAIL ON)
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/sub)
add_test(NAME prepare COMMAND touch sub/made)
set_tests_properties(prepare PROPERTIES FIXTURES_SETUP files)
test(surroundings needs FIXTURES_REQUIRED files WORKING_DIRECTORY ${CMAKE_BINARY_DIR}/sub
  ENVIRONMENT MODE=a ENVIRONMENT_MODIFICATION MODE=string_append:-b)
add_test(NAME compares COMMAND ${CMAKE_COMMAND} -E compare_files sub/made sub/made)
if(MORE)
  add_test(NAME "I/A.B/8-byte object <18-C7>" COMMAND tool 0 --gtest_filter=I/A.B/0)
  add_test(NAME wrapped COMMAND ${CMAKE_COMMAND} -E env MODE=a-b $<TARGET_FILE:tool> needs WORKING_DIRECTORY sub)
endif()
)");
    must("cmake -B build -DWITH_TESTS=ON; cmake --build build");
  }

  [[nodiscard]] Result discover(const std::string& keys) const {
    write("samegrind.yaml",
          "repeats: 1\nsettings: {a: {}}\nchecks: {profiler: off}\ndiscover: {ctest: build, " +
              keys + "}");
    return run();
  }
};

TEST_F(Discover, TakesCommandsFoldersEnvironmentsAndExpectationsFromCTest) {
  const Result all = discover("");
  EXPECT_EQ(all.at("/programs"),
            R"(["plain","expected","by-output","skips","broken","surroundings"])");
  EXPECT_THAT(all.errors(), ElementsAre("run")) << all;
  EXPECT_THAT(all.found("run", "message"),
              ElementsAre(HasSubstr("it passed, although it has WILL_FAIL")));
  EXPECT_EQ(all.count("/measurements"), 4);
  EXPECT_THAT(all.at("/notices"), AllOf(HasSubstr("skipped"), Not(HasSubstr("`own`"))));

  EXPECT_EQ(discover("labels: quick").at("/programs"), R"(["plain"])");
  EXPECT_EQ(discover("names: ['*p*'], exclude: by-*, exclude_labels: quick").at("/programs"),
            R"(["expected","skips"])");
  EXPECT_EQ(discover("names: skips").status, 1);
  EXPECT_THAT(
      discover("names: plian").err,
      HasSubstr(
          R"(samegrind.yaml:4:19: no test of CTest has the name "plian"; did you mean "plain"?)"));
  EXPECT_THAT(discover("exclude: '*'").err, HasSubstr("`discover` chooses none"));
  must("rm build/tool");
  EXPECT_THAT(discover("").err, HasSubstr("CTest finds no executable for the test \"plain\""));
  must("rm -r build");
  EXPECT_THAT(discover("").err, HasSubstr("build has no CTestTestfile.cmake"));
}

TEST_F(Discover, InitGatesABuildFolderAgainstABaseWithOtherTests) {
  EXPECT_THAT(must("samegrind init build"), HasSubstr("does not gate what fails today: broken"));
  EXPECT_THAT(read("samegrind.yaml"), HasSubstr("cmake -B build -DWITH_TESTS=ON\n"));
  must(
      "samegrind run --repeats 1; git init -q; git add *.c *.txt samegrind.yaml; git -c "
      "user.name=t -c user.email=t@example.invalid commit -qm base");
  must("cmake -B build -DMORE=ON");
  const Result more = run("--repeats 1");
  EXPECT_EQ(more.status, 0) << more;
  EXPECT_THAT(more.found("regression", "program"), ElementsAre("I/A.B/0", "wrapped"));
  EXPECT_LT(parse_number(more.at("/measurements/5/metrics/instructions")).value_or(UINT64_MAX),
            50'000);
  must("cmake -B build -DMORE=OFF");

  must("sed -i 's/test(expected/test(renamed/' CMakeLists.txt; sed -i 's/i < n/i < 2 * n/' lib.c");
  const Result result = run("--repeats 1 --against HEAD");
  EXPECT_THAT(result.found("regression", "program"), ElementsAre("plain", "renamed", "by-output"))
      << result;
  EXPECT_THAT(result.found("regression", "level"), ElementsAre("error", "warning", "error"));
  EXPECT_THAT(result.found("regression", "line"), ElementsAre("3", "(none)", "3"));
  EXPECT_THAT(result.at("/notices"), HasSubstr(R"("program":"expected")"));
}

using DiscoverOne = Sandbox;

/// Each test is a line of shell. CTest's verdicts come first, as the oracle.
class DiscoverRules : public Sandbox {
 protected:
  void write_tests(const std::string& tests) const {
    write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
project(p NONE)
enable_testing()
function(test name script)
  add_test(NAME ${name} COMMAND sh -c "${script}")
  set_tests_properties(${name} PROPERTIES LABELS all ${ARGN})
endfunction()
)" + tests);
    write(
        "samegrind.yaml",
        "settings: {a: {}}\nchecks: {profiler: off, determinism: off}\ndiscover: {ctest: build}\n");
    must("cmake -B build");
  }

  [[nodiscard]] Strings failing_under_ctest() const {
    const std::string log = "build/Testing/Temporary/LastTestsFailed.log";
    return split(must("ctest --test-dir build >ctest.log || cut -d: -f2 " + log), "\n");
  }
};

TEST_F(DiscoverRules, EachTestEndsAsItDoesUnderCTest) {
  write_tests(R"cmake(
test(braces "echo '{ x'" FAIL_REGULAR_EXPRESSION "{ x")
test(unset [[test -z "$TZ$LC_ALL"]] ENVIRONMENT LANG=C.UTF-8 ENVIRONMENT_MODIFICATION TZ=unset:)
test(uncompilable true FAIL_REGULAR_EXPRESSION "error (x")
test(malformed true ENVIRONMENT_MODIFICATION A=append:b)
test(lacking true REQUIRED_FILES nowhere)
test(skipping "exit 9" FIXTURES_SETUP a* SKIP_RETURN_CODE 9)
test(after-skip true FIXTURES_REQUIRED a*)
test(failing false FIXTURES_SETUP ab)
test(after-failure true FIXTURES_REQUIRED ab)
test(tidy "echo >tidied" FIXTURES_CLEANUP ab)
)cmake");
  EXPECT_THAT(failing_under_ctest(),
              testing::IsSupersetOf({"braces", "malformed", "lacking", "after-failure"}));
  EXPECT_THAT(read("ctest.log"), HasSubstr("5 tests failed out of 10"));
  must("rm build/tidied");
  const Result result = run("--repeats 1");
  EXPECT_THAT(result.found("run", "program"),
              ElementsAre("braces", "malformed", "lacking", "after-failure"))
      << result;
  EXPECT_TRUE(exists("build/tidied"));
}

TEST_F(DiscoverRules, EachRunFindsWhatCTestWouldHaveSetUp) {
  write_tests(R"cmake(
test(start [[sleep 600 >log 2>&1 & echo $! >pid && echo one >state]] FIXTURES_SETUP one)
test(asks [[read p <pid && kill -0 $p && read s <state && test $s = one]] FIXTURES_REQUIRED one)
test(stop [[read p <pid && kill $p && while kill -0 $p
  do sleep 0.01
  done && rm pid]] FIXTURES_CLEANUP one)
test(fill "echo two >state" FIXTURES_SETUP two DEPENDS stop)
test(uses-up [[read s <state && test $s = two && echo used >state]] FIXTURES_REQUIRED two)
test(reads "test -s made" DEPENDS makes)
test(makes "echo >made")
)cmake");
  EXPECT_THAT(failing_under_ctest(), IsEmpty());
  must("rm build/made build/state");
  const Result alone = run("--repeats 1 --program reads");
  EXPECT_EQ(alone.status, 0) << alone;
  const Result all = run("-j 2");
  EXPECT_EQ(all.status, 0) << all;
  EXPECT_FALSE(exists("build/pid"));
  EXPECT_THAT(survivors(), IsEmpty());
}

TEST_F(DiscoverRules, TheBaseHasItsOwnFixtures) {
  write_tests(R"(test(make "echo >made" FIXTURES_SETUP f)
test(reads "test -s made" FIXTURES_REQUIRED f)
test(remove "rm made" FIXTURES_CLEANUP f)
)");
  must(
      "echo 'build: [cmake -B build]' >>samegrind.yaml; git init -q; git add *.txt *.yaml; git -c "
      "user.name=t -c user.email=t@example.invalid commit -qm base; echo >>CMakeLists.txt");
  const Result result = run("--repeats 1 --against HEAD");
  EXPECT_THAT(result.at("/findings"), "[]") << result;
  EXPECT_NE(result.at("/measurements/0/baseline"), "(none)");
  EXPECT_FALSE(exists("build/made"));
}

TEST_F(DiscoverRules, TestsThatShareALockTakeTurns) {
  write_tests(R"(set(hold "set -C && echo >held && sleep 0.3 && rm held")
test(a "${hold}" RESOURCE_LOCK y)
test(b "${hold}" RESOURCE_LOCK y)
test(c "${hold}" RUN_SERIAL ON)
)");
  const Result result = run("--repeats 1 -j 3");
  EXPECT_EQ(result.status, 0) << result;
}

TEST_F(DiscoverOne, ATestNeverRunsBesideItselfAndInitPinsOnlyWhatItNeeds) {
  compile("prog", R"(#include <sys/stat.h>
int main(void) {
  unsigned short count; getrandom(&count, 2, 0);
  while (count--) sink++;
  return mkdir("mine", 0700) || usleep(200000) || rmdir("mine");
})");
  write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\nenable_testing()\nadd_test(t "
        "${CMAKE_SOURCE_DIR}/prog)\n");
  EXPECT_THAT(must("cmake -B build; samegrind init -j 2 build"), Not(HasSubstr("fails today")));
  EXPECT_THAT(read("samegrind.yaml"), HasSubstr("\npin: [getrandom]\n"));
  EXPECT_THAT(run("-j 2").at("/notices"), HasSubstr("the suite pins getrandom, so a flake"));
}

TEST_F(DiscoverOne, AScriptThatStartsValgrindIsToldSoAndItsProjectsLibraryIsOwnCode) {
  write("lib.c", "int work(void) { return 0; }\n");
  write("tool.c", "int work(void);\nint main(void) { return work(); }\n");
  write("t.sh", "#!/bin/sh\n${CHECKER-valgrind} ./tool || exit 1\n");
  write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
project(p C)
add_compile_options(-gdwarf-4)
add_library(lib SHARED lib.c)
add_library(unused SHARED lib.c)
add_executable(tool tool.c)
target_link_libraries(tool lib)
enable_testing()
add_test(t ${CMAKE_SOURCE_DIR}/t.sh)
)");
  must("chmod +x t.sh; git init -q; cmake -B build; cmake --build build");
  write("plain.yaml", "{discover: {ctest: build}, repeats: 1, settings: {a: {}}}");
  EXPECT_THAT(run("plain.yaml").found("run", "message"),
              ElementsAre(HasSubstr("starts Valgrind itself")));
  EXPECT_THAT(must("samegrind init --env CHECKER= ."), HasSubstr("that CTest lists for build"));
  EXPECT_THAT(read("samegrind.yaml"), HasSubstr("thread-schedule]"));
  const Result result = run("");
  EXPECT_EQ(result.count("/findings"), 0) << result;
  EXPECT_THAT(result.at("/notices"),
              AllOf(HasSubstr("own code is"), Not(HasSubstr("not in `own`"))));
  EXPECT_THAT(must("git status --short"), Not(HasSubstr("samegrind-out")));
}

}  // namespace

}  // namespace samegrind
