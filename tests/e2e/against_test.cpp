// `run --against` and `init`, in real repositories.
#include <fmt/format.h>

#include "support/sandbox.h"

namespace samegrind {

namespace {

class Against : public Sandbox {
 protected:
  void SetUp() override {
    write("repo/app.c", R"(#include <string.h>
char text[2001];
volatile unsigned long sink;
static void shout(char* s) {
  size_t n = strlen(s);
  for (size_t i = 0; i < n; i++) s[i] &= ~32;
}
int main(void) {
  sink = strlen(__FILE__);
  memset(text, 'a', 2000);
  shout(text);
}
)");
    write("repo/samegrind.yaml", R"(build: [[sh, -c, 'gcc -g -O1 "$PWD/app.c" -o app']]
repeats: 1
settings: {baseline: {}}
checks: {profiler: off}
programs:
  app: {command: ./app}
)");
    write("repo/.gitignore", "app\nsamegrind-out\n");
    in_repo("git init -q; commit");
  }

  std::string in_repo(const std::string& script) const {
    return must(
        "export GIT_CONFIG_GLOBAL=$PWD/gitconfig; cd repo; export GIT_{AUTHOR,COMMITTER}_NAME=test "
        "GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.invalid\n"
        "commit() { git add -A; git commit -qm change; }\n" +
        script);
  }

  [[nodiscard]] Result against(const std::string& arguments = "HEAD") const {
    return shell(
        "export GIT_CONFIG_GLOBAL=$PWD/gitconfig; mkdir -p temp; cd repo; TMPDIR=$PWD/../temp "
        "samegrind run --format json --against " +
        arguments);
  }

  void slow_down() const {
    in_repo("sed -i -e '1i // Two more lines\\n// above.' -e 's/i < n;/i < strlen(s);/' app.c");
  }

  [[nodiscard]] std::string state() const {
    return in_repo(
        "git status --short; git diff; find .git -type f ! -name index | sort | xargs cksum; git "
        "ls-files -s");
  }
};

TEST_F(Against, AnUnchangedProgramDiffersByNothingAndItsBaseIsProfiledOnce) {
  in_repo("echo 'limits: {instructions: 0, cycles: 0}' >>samegrind.yaml");
  const Result first = against();
  EXPECT_EQ(first.status, 0) << first;
  EXPECT_EQ(first.at("/measurements/0/baseline"), first.at("/measurements/0/metrics"));
  EXPECT_EQ(first.err, "");
  const Result second = against();
  EXPECT_THAT(second.err, HasSubstr("comes from the cache"));
  EXPECT_EQ(second.out, first.out);
  must(
      "for file in ../cache/samegrind/*/*; do printf x | dd of=$file bs=1 seek=40 conv=notrunc; "
      "done");
  const Result third = against();
  EXPECT_EQ(third.err, "");
  EXPECT_EQ(third.out, first.out);
}

TEST_F(Against, OnlyACheckoutWithoutEditsBecomesTheBaseOfTheNextChange) {
  const auto next_change_finds_its_base = [&](const std::string& before) {
    in_repo("echo // >>app.c; commit; rm -f app; " + before);
    EXPECT_EQ(against("HEAD^").status, 0);
    in_repo("git checkout -q app.c");
    slow_down();
    const Result result = against();
    EXPECT_THAT(result.found("regression", "function"), ElementsAre("shout"));
    in_repo("git checkout -q app.c");
    return contains(result.err, "comes from the cache");
  };
  EXPECT_TRUE(next_change_finds_its_base(":"));
  EXPECT_FALSE(next_change_finds_its_base("sed -i 1i// app.c"));
  in_repo("git update-index --skip-worktree .gitignore; echo '#' >>.gitignore");
  EXPECT_FALSE(next_change_finds_its_base(":"));
}

TEST_F(Against, MakeRebuildsTheCheckoutForOtherFlags) {
  in_repo(
      R"(printf 'CFLAGS = -g -O2\napp: app.c\n' >Makefile; sed -i '1s/.*/build: make/' samegrind.yaml; commit; make; sed -i s/O2/O0/ Makefile)");
  const Result slower = against();
  EXPECT_THAT(slower.found("regression", "details"),
              ElementsAre(HasSubstr("the compiler's flags, now without -O2, and now with -O0")))
      << slower;
  in_repo("git checkout -q Makefile");
  EXPECT_EQ(against().status, 0);
}

TEST_F(Against, AProgramThatTheBasesBuildDoesNotMakeIsNotNew) {
  in_repo("sed -i '1s/.*/build: []/' samegrind.yaml; commit; gcc -g app.c -o app");
  EXPECT_THAT(against().found("regression", "details"),
              ElementsAre(HasSubstr("`build` did not make app")));
}

TEST_F(Against, AQuadraticLibraryCallFailsOnItsLineAndItsReversePasses) {
  slow_down();
  in_repo("echo staged >other; git add other");
  const std::string before = state();
  const Result result = against();
  EXPECT_THAT(result.found("regression", "function"), ElementsAre("shout")) << result;
  EXPECT_THAT(result.found("regression", "file"), ElementsAre("app.c"));
  EXPECT_THAT(result.found("regression", "line"), ElementsAre("8"));
  EXPECT_EQ(result.at("/findings/0/growth/lines/0/calls/0/function"), "strlen");
  EXPECT_EQ(state(), before);
  EXPECT_THAT(list_folder(path("temp")), IsEmpty());
  in_repo("commit; git checkout -q HEAD^ app.c");
  EXPECT_EQ(against().status, 0);
}

TEST_F(Against, OtherFlagsFailAndAreNamed) {
  in_repo("sed -i s/-O1/-O0/ samegrind.yaml");
  EXPECT_THAT(against().found("regression", "details"),
              ElementsAre(AllOf(HasSubstr("also changed: the compiler"), HasSubstr("-O0"))));
}

TEST_F(Against, WhatDoesNotBuildOrIsNotThereGetsAPlainAnswer) {
  in_repo("echo broken >>app.c; commit");
  EXPECT_THAT(against("HEAD^").err,
              AllOf(HasSubstr("the checkout does not build"), HasSubstr("error:")));
  in_repo("git checkout -q HEAD^ app.c; commit");
  const Result broken = against("HEAD^");
  EXPECT_EQ(broken.status, 1);
  EXPECT_THAT(broken.found("regression", "message"), ElementsAre(HasSubstr("does not build")));
  must("mv repo origin; git clone -q --depth=1 \"file://$PWD/origin\" repo");
  const Result shallow = against("HEAD^");
  EXPECT_EQ(shallow.status, 2);
  EXPECT_THAT(shallow.err, HasSubstr("shallow clone"));
  in_repo("sed -i 's|-o app|-o ../app|; s|: ./app|: ../app|' samegrind.yaml");
  EXPECT_THAT(against().err, HasSubstr("lies outside the repository"));
}

TEST_F(Against, NewAndGoneProgramsAreToldOfAndUncommittedInputsAreLent) {
  in_repo(R"(echo '  old: {command: ./app}' >>samegrind.yaml; commit; echo data >input
sed -i 's/old: .*/new: {command: .\/new}/; s/-o app/&; cp app new/; s/: .\/app/&, stdin: input/' samegrind.yaml)");
  const Result result = against();
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.found("regression", "program"), ElementsAre("new"));
  EXPECT_THAT(result.at("/notices"), HasSubstr(R"(the suite no longer does","program":"old")"));
  EXPECT_EQ(read("repo/input"), "data\n");
}

TEST_F(Against, TheBaseGetsItsOwnCommitOfASubmodule) {
  in_repo(R"(git init -q ../lib; (cd ../lib; echo '#define SIZE 1000' >size.h; commit)
git -c protocol.file.allow=always submodule -q add ../lib lib
sed -i "s/, 2000/, SIZE/; 1i #include \"lib/size.h\"" app.c; commit; cd lib; sed -i s/1000/2000/ size.h; commit)");
  EXPECT_THAT(against().found("regression", "function"), ElementsAre("shout"));
}

TEST_F(Against, ASubmoduleThatLacksTheBasesCommitIsNotChangedByFetchingIt) {
  in_repo(R"(git init -q ../lib; (cd ../lib; echo '#define SIZE 1000' >size.h; commit)
git config --global protocol.file.allow always; git submodule -q add "file://${PWD%/*}/lib" lib
sed -i "s/, 2000/, SIZE/; 1i #include \"lib/size.h\"" app.c; commit
(cd ../lib; sed -i s/1000/2000/ size.h; commit); git -C lib pull -q; commit
cd ..; mv repo origin; git clone -q --recurse-submodules --shallow-submodules origin repo)");
  const std::string before = state();
  EXPECT_THAT(against("HEAD^").found("regression", "function"), ElementsAre("shout"));
  EXPECT_EQ(state(), before);
  must("rm -rf lib");
  EXPECT_THAT(against("HEAD^").err, HasSubstr("does not appear to be a git repository"));
}

TEST_F(Against, TheBaseRunsNoScriptOfTheCheckout) {
  in_repo(R"(echo 'for i in $(seq 9); do :; done' >old.sh
sed -i 's|./app}|[sh, old.sh]}|' samegrind.yaml; commit
git mv old.sh new.sh; sed -i s/9/9000/ new.sh; sed -i s/old.sh/new.sh/ samegrind.yaml)");
  EXPECT_THAT(against().found("regression", "message"),
              ElementsAre(HasSubstr("instructions grew")));
  in_repo(
      R"(echo ". $PWD/new.sh" >old.sh; sed -i s/new.sh/old.sh/ samegrind.yaml; commit; echo : >>new.sh)");
  EXPECT_THAT(against().found("regression", "message"),
              ElementsAre(HasSubstr("The base read new.sh of the checkout")));
}

TEST_F(Against, TheBaseChangesNoFileOfTheCheckout) {
  in_repo(R"(ln -s "$PWD/data" link
echo "read kept <\$1/notes; for to in \$1 link $PWD/data; do echo base >\$to/notes; done; rm -f $PWD/app.c; :" >run.sh
sed -i 's|./app}|[sh, run.sh, data]}|' samegrind.yaml; commit; echo : >run.sh; mkdir data; echo mine >data/notes)");
  const Result result = against();
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.at("/notices"), HasSubstr("lacks data, and was given a copy"));
  EXPECT_EQ(read("repo/data/notes"), "mine\n");
  EXPECT_TRUE(exists("repo/app.c"));
}

TEST_F(Against, BothSidesHaveTheSameFilesUnderLfsAndInASparseCheckout) {
  write("repo/app.c", R"(#include <stdio.h>
int main(void) {
  const char* names[] = {"same.bin", "edited.bin", "far/input"};
  for (int i = 0; i < 3; ++i) for (FILE* file = fopen(names[i], "r"); file && fgetc(file) != EOF;) {}
}
)");
  in_repo(R"(git lfs install >../log; git lfs track '*.bin' >../log; mkdir far
seq 3000 | tee same.bin edited.bin >far/input; commit; sed -i s/1/2/ edited.bin; commit)");
  const auto difference = [&](const std::string& preparation) {
    in_repo(preparation);
    const Result result = against("HEAD^");
    return std::stoll(result.at("/measurements/0/metrics/instructions")) -
           std::stoll(result.at("/measurements/0/baseline/instructions"));
  };
  EXPECT_EQ(difference("git lfs install --skip-smudge >../log"), 0);
  EXPECT_EQ(difference(R"(cd ..; mv repo origin; git clone -q origin repo; cd repo
git lfs install --force >../log; git sparse-checkout set near)"),
            0);
}

TEST_F(Against, AStaleBuildIsRebuiltOrRefused) {
  in_repo(R"(echo '#define SIZE 1000' >size.h; sed -i 's/, 2000/, SIZE/; 1i #include "size.h"' app.c
printf 'CFLAGS = -g\napp: app.c\n' >Makefile; sed -i '1s/.*/build: make/' samegrind.yaml; commit; make
touch -d 2001-01-01 app.c Makefile samegrind.yaml; touch -d 2002-01-01 app; sed -i s/1000/2000/ size.h)");
  EXPECT_THAT(against().found("regression", "function"), ElementsAre("shout"));
  in_repo(
      R"(sed -i "1s/.*/build: [[sh, -c, 'test -e app || make']]/" samegrind.yaml; commit; sed -i s/2000/500/ size.h)");
  EXPECT_THAT(against().found("regression", "message"),
              ElementsAre(HasSubstr("The build is stale")));
}

TEST_F(Against, AVariableThatLeadsIntoTheCheckoutLeadsIntoTheBaseForItsBuild) {
  in_repo(R"(mkdir include; echo '#define SIZE 1000' >include/size.h
sed -i 's/, 2000/, SIZE/; 1i #include <size.h>' app.c; commit; sed -i s/1000/2000/ include/size.h)");
  EXPECT_THAT(shell("cd repo; CPATH=$PWD/include samegrind run --format json --against HEAD")
                  .found("regression", "function"),
              ElementsAre("shout"));
}

TEST_F(Against, ACachedBaseIsMeasuredUnderTheCpuModelsThatTheChangeNeeds) {
  if (!contains(read_file("/proc/cpuinfo"), " avx2 "))
    GTEST_SKIP() << "the models need a host with AVX2";
  write("repo/app.c",
        "volatile int sink;\nint main(void) { for (int i = 90000; i > 0; --i) sink = i; }\n");
  in_repo("sed -i /^settings/d samegrind.yaml; commit");
  ASSERT_EQ(against().status, 0);
  in_repo(R"(sed -i 's/90000/__builtin_cpu_supports("avx") ? 90000 : 900000/' app.c)");
  const Result result = against();
  EXPECT_THAT(result.err, HasSubstr("comes from the cache"));
  EXPECT_THAT(result.found("regression", "setting"), ElementsAre("x86-64-v2", "x86-64")) << result;
}

TEST_F(Against, TheNextRunRemovesWhatAKilledOneLeft) {
  in_repo(
      R"(cp samegrind.yaml ..; sed -i "1c build: [[sh, -c, 'echo \$PWD >${PWD%/*}/started; sleep 999']]" samegrind.yaml; commit; cp ../samegrind.yaml .)");
  must(
      R"sh(mkdir -p temp/samegrind-master; export TMPDIR=$PWD/temp; cd repo; samegrind run --against HEAD &
until [[ -s ../started ]] || ! kill -0 $!; do sleep 0.05; done
samegrind run --program none || test $? = 2; test -d "$(cat ../started)"
kill -9 $!; wait $! || test $? = 137
samegrind run --program none || test $? = 2)sh");
  EXPECT_FALSE(path_exists(std::string(trim(read("started")))));
  EXPECT_THAT(list_folder(path("temp")), ElementsAre("samegrind-master"));
}

TEST_F(Against, AnInterruptLeavesNothingBehind) {
  in_repo(
      R"(cp samegrind.yaml ..; sed -i "1c build: [[sh, -c, 'echo \$PWD >${PWD%/*}/started; sleep 999']]" samegrind.yaml; commit; cp ../samegrind.yaml .)");
  const std::string before = state();
  EXPECT_EQ(shell("cd repo; samegrind run --against HEAD & until [[ -s ../started ]] || ! kill -0 "
                  "$!; do sleep "
                  "0.05; done; kill $!; wait $!")
                .status,
            143);
  EXPECT_FALSE(path_exists(std::string(trim(read("started")))));
  EXPECT_EQ(state(), before);
}

using Starting = Sandbox;

TEST_F(Starting, WritesAGateThatPassesAndCatchesASlowdown) {
  const std::string source =
      "int main(void) {\n  for (int i = 0; i < 1000; ++i) sink += i;\n  return 3; }";
  compile("prog", source);
  must(
      "git init -qb master; git -c user.name=test -c user.email=test@example.invalid commit -qm c "
      "--allow-empty");
  EXPECT_THAT(must("samegrind init -- ./prog"),
              AllOf(HasSubstr("exits with status 3"), HasSubstr("run --against master")));
  EXPECT_THAT(read("samegrind.yaml"),
              AllOf(HasSubstr("instructions: 2%"), HasSubstr("golden: total"),
                    Not(HasSubstr("pin:")), Not(HasSubstr("hwcaps"))));
  EXPECT_EQ(run().status, 0);
  compile("prog", replace_all(source, "1000", "1100"));
  EXPECT_THAT(run().errors(), ElementsAre("regression"));
}

TEST_F(Starting, PinsWhatAFlakyProgramNeedsEvenIfItsRepeatsAgree) {
  compile("prog", "int main(void) { for (long i = time(0) / 86400 % 97; i > 0; --i) sink += i; }");
  must("samegrind init -- ./prog");
  EXPECT_THAT(read("samegrind.yaml"),
              HasSubstr("# Repeats only agree with this held still: the clock.\npin: [time]\n"));
  EXPECT_EQ(run().status, 0);
}

TEST_F(Starting, TalksIntoALogLeavesNoSuiteAfterAnInterruptAndAddsASecondProgram) {
  compile(
      "prog",
      R"(int main(int argc, char** argv) { if (!access("wait", F_OK)) pause(); return argc > 2 ? *(volatile int*)0 : 0; })");
  const Result stopped =
      shell(R"(touch wait log; SAMEGRIND_PROGRESS=0.05 samegrind init -- ./prog 2>log &
until grep -q 'after .*: trying the program .0/3.' log; do sleep 0.05; done; kill $!; wait $!)");
  EXPECT_EQ(stopped.status, 143) << stopped;
  EXPECT_FALSE(exists("samegrind.yaml"));
  must("rm wait; samegrind init -- ./prog");
  EXPECT_THAT(must("samegrind init -- ./prog more"),
              HasSubstr("Added prog-2 to samegrind.yaml and wrote golden/prog-2.golden"));
  const Result both = run();
  EXPECT_EQ(both.status, 0) << both;
  EXPECT_EQ(both.at("/measurements/1/program"), "prog-2");
  EXPECT_EQ(shell("samegrind init -- ./prog it crashes").status, 1);
}

TEST_F(Starting, StillWritesASuiteForAProgramThatCannotRunYet) {
  const Result result = shell("samegrind init -- ./prog");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, HasSubstr("could not be run: prog does not exist"));
  compile("prog", "int main(void) { return 0; }");
  must("samegrind run --update; samegrind run");
}

TEST_F(Against, TwoEditsThatAreInlinedIntoOneFunctionEachPayForTheirOwnCalls) {
  write("repo/app.c", R"(#include <string.h>
char text[999]; volatile unsigned long sink;
static inline void first(void) { sink += 1; }

static inline void second(void) { sink += 2; }

__attribute__((noinline)) void both(void) { for (int i = 0; i < 300; ++i) { first(); if (i % 3) second(); } }
__attribute__((noinline)) void one(void) { for (int i = 0; i < 100; ++i) first(); }
int main(void) { memset(text, 'a', 998); both(); one(); }
)");
  in_repo("commit; git branch -M master; sed -i 's/+= [12]/+= strlen(text + sink % 2)/' app.c");
  EXPECT_THAT(
      against().found("regression", "details"),
      ElementsAre(testing::ContainsRegex(
          "first .app.c:3.*strlen: 0 -> 400 calls.*second .app.c:5.*strlen: 0 -> 200 calls")));
  EXPECT_THAT(against("main").err, HasSubstr(R"(did you mean "master"?)"));
}

}  // namespace

}  // namespace samegrind
