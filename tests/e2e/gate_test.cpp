// A project that gates its pull requests: the action's scripts under the runner's variables, the
// proposed golden files, and the CMake function.
#include <fmt/format.h>
#include <unistd.h>

#include "base/escape.h"
#include "support/sandbox.h"

namespace samegrind {
namespace {

class Gate : public Sandbox {
 protected:
  void SetUp() override {
    write("repo/src/app.c", R"(volatile int sink;
__attribute__((noinline)) void steady(void) { sink++; }
__attribute__((noinline)) void parse(void) {
  for (int i = 0; i < 100; ++i) sink += i;
}
int main(void) { steady(); parse(); return 0; }
)");
    write("repo/CMakeLists.txt",
          "cmake_minimum_required(VERSION 3.20)\nproject(app C)\nadd_executable(app src/app.c)\n");
    write("repo/.gitignore", "build\nsamegrind-out\n");
    must(
        fmt::format("mkdir temp; cmake --install {} --prefix 'my prefix'; cd repo; git init -q; "
                    "cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo; cmake --build build",
                    shell_words({SAMEGRIND_BUILD_DIR})));
  }

  void record() const {
    must(
        "cd repo; samegrind init --level cost -- build/app; sed -i 's/^settings: auto/settings: "
        "{baseline: {}, other: {}}/' samegrind.yaml;"
        "samegrind run --update; git add -A");
  }

  void slow_down() const {
    must(
        "cd repo; sed -i s/100/150/ src/app.c; touch -d 2000-01-01 build/app "
        "build/CMakeFiles/app.dir/src/*.o; cmake --build build");
  }

  /// One script of the action, as a step of a job.
  [[nodiscard]] Result step(const std::string& script, const Strings& inputs = {}) const {
    return shell(fmt::format(
        R"(: >output; : >summary; : >path; export GITHUB_ACTIONS=true GITHUB_WORKSPACE=$PWD/repo RUNNER_TEMP=$PWD/temp \
GITHUB_OUTPUT=$PWD/output GITHUB_STEP_SUMMARY=$PWD/summary GITHUB_PATH=$PWD/path SAMEGRIND_PREFIX="$PWD/my prefix" TOKEN=s3cr3t
cd repo; env {} {})",
        shell_words(inputs),
        shell_words({SAMEGRIND_SOURCE_DIR "/.github/actions/samegrind/" + script})));
  }

  [[nodiscard]] std::string output(const std::string& name) const {
    return std::string(trim(must(fmt::format("sed -n 's/^{}=//p' output", name))));
  }
};

TEST_F(Gate, PassesFailsOnTheSlowerFunctionAndPassesWithThePatch) {
  record();
  EXPECT_EQ(step("gate").status, 0);
  EXPECT_EQ(output("verdict"), "pass");
  EXPECT_EQ(output("results"), path("repo/samegrind-out"));
  EXPECT_EQ(list_folder(output("upload")),
            (Strings{"report.html", "report.json", "report.sarif", "report.xml", "samegrind-costs",
                     "samegrind-results", "samegrind-summary"}));

  slow_down();
  const Result failed = step("gate");
  EXPECT_EQ(failed.status, 1);
  EXPECT_EQ(output("verdict"), "fail");
  EXPECT_THAT(
      failed.out,
      AllOf(
          HasSubstr("\n::error file=src/app.c,line=3,title=samegrind golden%3A app::parse costs "),
          Not(HasSubstr("steady costs"))));
  EXPECT_THAT(read("summary"), AllOf(HasSubstr("| app | **FAIL"),
                                     HasSubstr("```diff\n  function: parse\n-   cost: "),
                                     HasSubstr("git apply samegrind-out/golden.patch")));
  const std::string upload = output("upload");
  EXPECT_TRUE(is_file(upload + "/runs/app/other/1/callgrind.out"));
  EXPECT_THAT(read_file(upload + "/report.html"), HasSubstr("for (int i = 0; i \\u003c 150; ++i)"));
  EXPECT_EQ(shell("grep -r s3cr3t summary repo/samegrind-out temp").status, 1);

  EXPECT_THAT(failed.out, HasSubstr("%0AOr apply golden.patch from this run's results."));

  // As a contributor would, with the artifact.
  must("cd repo; rm -r samegrind-out; cp -r " + shell_words({upload}) +
       " samegrind-out; git apply samegrind-out/golden.patch");
  EXPECT_EQ(step("gate").status, 0);
  EXPECT_FALSE(exists("repo/samegrind-out/golden.patch"));
}

TEST_F(Gate, APullRequestIsHeldAgainstABaseThatIsFetchedAndATrailerAcceptsIt) {
  must(R"(cd repo; samegrind init -- build/app; rm -r golden; git checkout -qb main
commit() { git add -A; git -c user.name=test -c user.email=test@example.invalid commit -qm "$1"; }
commit base; git rev-parse HEAD >../base; git checkout -qb change; sed -i s/100/150/ src/app.c; commit slower; cd ..; mv repo origin)");
  for (const std::string& base :
       {std::string("HEAD^1"), std::string("main"), std::string(trim(read("base")))}) {
    must("rm -rf repo; git clone -q --depth=1 \"file://$PWD/origin\" repo");
    const Result failed = step("gate", {"INPUT_AGAINST=" + base});
    EXPECT_EQ(failed.status, 1) << base << failed;
    EXPECT_THAT(failed.out,
                HasSubstr("\n::error file=src/app.c,line=4,title=samegrind regression"));
  }
  EXPECT_THAT(read("summary"), AllOf(HasSubstr("| measurement | base | head | change |"),
                                     HasSubstr("% slower, over 2%** |")));
  must("cp summary failure");
  EXPECT_EQ(
      step("gate", {"INPUT_AGAINST=HEAD^1", "INPUT_CHECKS=\n regression=warn\r\nprofiler=off\n"})
          .status,
      0);
  EXPECT_THAT(read("summary"), HasSubstr("WARN regression"));
  for (const char* wrong : {"INPUT_AGAINST=gone", "INPUT_AGAINST=--upload-pack=touch hacked",
                            "INPUT_AGAINST=main:other", "INPUT_CHECKS=regression"})
    EXPECT_EQ(step("gate", {wrong}).status, 2) << wrong;

  // The line from the summary, deep in a pull request that GitHub has merged into its target.
  must(R"sh(line=$(grep ^Samegrind-Accept: failure); cd origin
git config user.name test; git config user.email test@example.invalid
git commit -q --allow-empty -m accept -m "${line/REASON/It parses more}"; git rev-parse HEAD >../accepts
for i in {1..9}; do git commit -q --allow-empty -m later; done
git checkout -q main; git merge -q --no-ff -m merge change
cd ..; rm -rf repo; git clone -q --depth=1 "file://$PWD/origin" repo)sh");
  const Result accepted = step("gate", {"INPUT_AGAINST=HEAD^1"});
  EXPECT_EQ(accepted.status, 0) << accepted;
  EXPECT_THAT(accepted.out,
              AllOf(HasSubstr("WAIVED regression"), HasSubstr("instructions grew from"),
                    HasSubstr("Reason: It parses more (commit " + read("accepts").substr(0, 10)),
                    Not(HasSubstr("shallow"))));
}

/// The action's choice of a base, with a samegrind that only asks git about it.
class ActionBase : public Gate {
 protected:
  void SetUp() override {
    write("my prefix/bin/samegrind", R"(#!/bin/bash
for word; do [[ $word != --against=* ]] || git log -1 --format=base:%s "${word#*=}"; done
if [[ -d part ]] && git clone -q part ../clone; then echo cloned; fi
git config user.name)");
    write("home/.gitconfig", "[user]\nname = tester\nemail = test@example.invalid\n");
    must(
        R"(chmod +x my*/bin/*; export HOME=$PWD/home; mkdir temp; git init -qb main origin; cd origin
commit() { for name; do git commit -q --allow-empty -m $name; git tag $name; done; }
commit m1 m2 m3 m4; git checkout -qb topic m2; commit t1 t2 t3)");
  }

  /// What the step prints. `event` is JSON, in which `$(id TAG)` stands for a commit.
  [[nodiscard]] std::string pushed(const std::string& branch, const std::string& event,
                                   const std::string& against = "HEAD^1") const {
    must(fmt::format(
        R"sh(rm -rf repo; git clone -q --depth=1 --no-tags -b {} "file://$PWD/origin" repo
id() {{ echo "\"$(git -C origin rev-parse "$1")\""; }}; cat >event <<END
{{"repository": {{"default_branch": "main"}}, {}}}
END)sh",
        branch, event));
    return step("gate", {"INPUT_AGAINST=" + against, "GITHUB_EVENT_NAME=push",
                         "GITHUB_EVENT_PATH=" + path("event"),
                         "GITHUB_SHA=" + std::string(trim(must("git -C repo rev-parse HEAD")))})
        .out;
  }
};

TEST_F(ActionBase, APushIsJudgedAsAWhole) {
  const std::string zeros(40, '0');
  const std::string created = R"("before": ")" + zeros + '"';
  EXPECT_THAT(pushed("main", R"j("before": $(id m1))j"), HasSubstr("base:m1"));
  EXPECT_THAT(pushed("topic", R"j("before": $(id t1))j"), HasSubstr("base:t1"));
  EXPECT_THAT(pushed("main", R"j("before": $(id m1))j", "HEAD~2"), HasSubstr("base:m2"));
  EXPECT_THAT(pushed("topic", created), HasSubstr("base:m2"));
  EXPECT_THAT(pushed("topic", created, zeros), HasSubstr("base:m2"));
  EXPECT_THAT(pushed("m4", created), HasSubstr("base:m3"));
  // A rebase must not be blamed for what the default branch has gained.
  EXPECT_THAT(pushed("topic", R"j("forced": true, "before": $(id m1))j"), HasSubstr("base:m2"));
  EXPECT_THAT(pushed("main", R"j("forced": true, "before": $(id t3))j"), HasSubstr("base:t3"));
  EXPECT_THAT(pushed("main", R"("forced": true, "commits": [{"id": $(id m3)}, {"id": $(id m4)}],)"
                             R"("before": ")" +
                                 std::string(40, '1') + '"'),
              HasSubstr("base:m2"));
}

TEST_F(ActionBase, AllCommitsSinceTheBaseAreFetchedButNotAllHistory) {
  must(R"(export HOME=$PWD/home; cd origin
commit() { for i in $(seq $1); do git commit -q --allow-empty -m $2; done; }
git checkout -q main; commit 100 old; git checkout -qb long; commit 20 new
git checkout -q main; commit 20 others; git checkout -qb merged; git merge -q --no-ff -m merge long)");
  const auto fetched = [&](const std::string& branch, const std::string& base) {
    must("rm -rf repo; git clone -q --depth=1 --no-tags \"file://$PWD/origin\" repo -b " + branch);
    EXPECT_THAT(step("gate", {"INPUT_AGAINST=" + base}).out, HasSubstr("base:others"));
    return must(
        "cd repo; git rev-list --count $(git -C ../origin rev-parse main)..HEAD;"
        "git rev-parse --is-shallow-repository");
  };
  EXPECT_EQ(fetched("long", "main"), "20\ntrue\n");
  EXPECT_EQ(fetched("merged", "HEAD^1"), "21\ntrue\n");
}

TEST_F(ActionBase, GitsOwnErrorIsShownButIsNoCommand) {
  EXPECT_THAT(pushed("main", R"j("before": $(id m1))j", "gone"),
              HasSubstr("git: fatal: couldn't find remote ref gone"));
  EXPECT_THAT(step("gate", {"INPUT_AGAINST=##[error]"}).out,
              AllOf(HasSubstr("git: fatal: "), Not(HasSubstr("##["))));
}

TEST_F(ActionBase, ACheckoutOfAnotherUserServesAsInAContainer) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can give files away";
  must(R"(git clone -q --depth=1 "file://$PWD/origin" repo; cd repo
git -c protocol.file.allow=always submodule -q add "file://$PWD/../origin" part; chown -R 1001 .)");
  const std::string configuration = read("home/.gitconfig");
  EXPECT_THAT(step("gate", {"INPUT_AGAINST=HEAD^1", "HOME=" + path("home")}).out,
              HasSubstr("base:t2\ncloned\ntester\n"));
  EXPECT_EQ(read("home/.gitconfig"), configuration);
}

TEST_F(Gate, TheArtifactsOfShardsCanBeMerged) {
  record();
  slow_down();
  must("echo 'keep: failing' >>repo/samegrind.yaml");
  Strings uploads;
  for (const std::string shard : {"1/3", "2/3", "3/3"}) {
    EXPECT_LT(step("gate", {"INPUT_SHARD=" + shard}).status, 2);
    uploads.push_back(output("upload"));
  }
  EXPECT_THAT(
      shell("samegrind merge --format json " + shell_words(uploads)).found("golden", "function"),
      ElementsAre("parse"));
}

TEST_F(Gate, InputsAreNeverCode) {
  record();
  const std::string name = "-a $(touch hacked) `touch hacked`;'\".yaml";
  must("cd repo; mv -- samegrind.yaml " + shell_words({name}));
  const Result result = step("gate", {"INPUT_SUITE=" + name, "INPUT_OUT=-o ut$(touch hacked)",
                                      "INPUT_SHARD=2/2", "INPUT_PROFILER=valgrind"});
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(output("artifact"), "samegrind-2-of-2");
  EXPECT_THAT(result.out, HasSubstr("shard 2/2"));
  for (const char* wrong :
       {"INPUT_STRICT=$(touch hacked)", "INPUT_OUT=a\nverdict=pass",
        "INPUT_WORKING_DIRECTORY=::stop", "INPUT_DEFINE=x=$(touch hacked)", "INPUT_SUITE=gone"}) {
    EXPECT_EQ(step("gate", {"INPUT_SUITE=" + name, wrong}).status, 2) << wrong;
    EXPECT_EQ(read("output"), "verdict=error\n") << wrong;
  }
  EXPECT_EQ(must("find . -name hacked"), "");
}

TEST_F(Gate, ARestoredBuildIsUsedAndTheKeyIsStable) {
  EXPECT_EQ(step("install").status, 0);
  EXPECT_EQ(read("output"), "");
  EXPECT_EQ(read("path"), path("my prefix/bin\n"));
  EXPECT_EQ(step("prepare").status, 0);
  const std::string first = read("output");
  EXPECT_THAT(first,
              testing::MatchesRegex("key=samegrind-[0-9a-f]{32}\nresults-key=samegrind-results-[-0-"
                                    "9a-f]{50}\nprefix=.*/temp/samegrind-[0-9a-f]{32}\n"));
  EXPECT_EQ(step("prepare").status, 0);
  EXPECT_EQ(read("output"), first);
}

TEST_F(Gate, APackageOfTheActionsReleaseIsUsedInThePlaceOfABuild) {
  must("source '" SAMEGRIND_SOURCE_DIR R"sh(/scripts/lib/packages.sh'; cd "$OLDPWD"
mkdir -p deb/DEBIAN o/r/releases/download/v1; mv 'my prefix' deb/usr
printf 'Package: samegrind\nVersion: 1\nArchitecture: all\n' >deb/DEBIAN/control
dpkg-deb -Znone --build deb "o/r/releases/download/v1/$(release_package)")sh");
  const Result result = step("install", {"GITHUB_SERVER_URL=file://" + path(""),
                                         "SAMEGRIND_REPOSITORY=o/r", "SAMEGRIND_REF=v1"});
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(read("output"), "");
  EXPECT_TRUE(exists("my prefix/libexec/samegrind/samegrind-probe"));
}

TEST_F(Gate, TheNextJobReusesTheRunsInTheCacheUnlessItIsToldNotTo) {
  record();
  const auto reused_by_job = [&](const std::string& reuse) {
    must("rm -rf repo/samegrind-out");
    EXPECT_EQ(step("gate", {"INPUT_REUSE=" + reuse}).status, 0);
    EXPECT_EQ(output("reusable"), reuse == "true" ? "true" : "");
    return must("jq '[.runs[] | select(.reused)] | length' repo/samegrind-out/report.json");
  };
  EXPECT_EQ(reused_by_job("true"), "0\n");
  EXPECT_EQ(reused_by_job("false"), "0\n");
  EXPECT_EQ(reused_by_job("true"), "4\n");
  slow_down();
  EXPECT_EQ(step("gate", {"INPUT_REUSE=true"}).status, 1);
}

TEST_F(Gate, MachineFormatsStayCleanAndSeveralComeFromOneRun) {
  record();
  slow_down();
  const Result result = shell(
      "cd repo/src; GITHUB_ACTIONS=true samegrind run ../samegrind.yaml --format sarif --report "
      "junit=a/b.xml --report markdown=c.md");
  EXPECT_EQ(result.at("/runs/0/results/0/locations/0/physicalLocation/artifactLocation/uri"),
            "src/app.c");
  EXPECT_THAT(result.err, HasSubstr("::error file=src/app.c,line=3,"));
  EXPECT_THAT(read("repo/src/a/b.xml"), HasSubstr("failures=\"2\""));
  EXPECT_THAT(read("repo/src/c.md"), HasSubstr("## samegrind: FAIL"));
  for (const char* wrong : {"pdf=x", "html=samegrind.yaml", "junit=samegrind-out/report.json"}) {
    EXPECT_EQ(shell(std::string("cd repo; samegrind run --report ") + wrong).status, 2) << wrong;
  }
  EXPECT_THAT(shell("cd repo; samegrind run --shard 1/2").out,
              AllOf(HasSubstr("FAIL golden"), Not(HasSubstr("git apply"))));

  // A profile may name any file, but only the project's are quoted.
  write("secret", "s3cr3t\n");
  write("repo/split",
        "creator: callgrind-3\nevents: Ir\nfl=../secret\nfn=f\n1 1\nfl=src/app.c\nfn=g\n2 "
        "1\nfl=../secret\nfn=f\n1 1\nfl=src/app.c\nfn=g\n2 1\n");
  const Result checked = shell("cd repo; GITHUB_ACTIONS=true samegrind check split --format html");
  EXPECT_THAT(checked.out, AllOf(HasSubstr("void steady(void)"), Not(HasSubstr("s3cr3t"))));
  EXPECT_THAT(checked.err, AllOf(HasSubstr("::error title=samegrind contiguity%3A split::f is"),
                                 HasSubstr("::error file=src/app.c,line=2,")));
}

TEST_F(Gate, ThePatchMakesMissingFilesAndRespectsOddOnes) {
  write("repo/sub dir/s.yaml",
        "repeats: 1\nsettings: {s: {}}\ngolden_dir: 'g\"\xc3\xa9'\nprograms: {app: {command: "
        "../build/app, golden: cost}}");
  const auto accept = [&] {
    EXPECT_EQ(shell("cd 'repo/sub dir'; samegrind run s.yaml --out ../../o").status, 1);
    must("cd repo; git apply ../o/golden.patch; samegrind run 'sub dir/s.yaml'");
  };
  accept();
  must("sed -i 's/$/\\r/' repo/sub*/g*/app.golden; printf '# no end' >>repo/sub*/g*/app.golden");
  slow_down();
  accept();
}

TEST_F(Gate, AnotherProcessorIsNoRegressionForCodeThatAsksIt) {
  compile("prog", "int main(void) { if (__builtin_cpu_supports(\"sse2\")) sink++; }");
  suite("repeats: 1\ngolden_dir: g\nchecks: {profiler: off}", "golden: cost");
  must("samegrind run --update; sed -i 's/cost: .*/cost: 1/' g/prog.golden");
  EXPECT_THAT(run().errors(), ElementsAre("golden"));
  must("sed -i 's/cpuid: .*/cpuid: 0.0.0.0/' g/prog.golden");
  const Result result = run();
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.found("golden", "message"), ElementsAre(HasSubstr("not comparable")));
  EXPECT_THAT(result.found("golden", "details"), ElementsAre(HasSubstr("- cpuid: 0.0.0.0")));
  must("git apply samegrind-out/golden.patch");
  EXPECT_THAT(run().found("golden", "message"), IsEmpty());
}

TEST_F(Gate, CTestRunsItThroughTheCMakeFunction) {
  write("repo/samegrind.yaml",
        "repeats: 1\nsettings: {s: {}}\ngolden_dir: golden\nprograms: {app: {command: '${app}', "
        "golden: cost}}");
  write("repo/CMakeLists.txt", read("repo/CMakeLists.txt") + R"(enable_testing()
find_package(samegrind REQUIRED)
samegrind_add_test(NAME costs DEFINE app=$<TARGET_FILE:app> DEPENDS app)
samegrind_add_test(NAME steady COMMAND app "a b" OPTIONS --setting baseline)
)");
  must(
      "cmake -S repo -B repo/build -DCMAKE_PREFIX_PATH=\"$PWD/my prefix\"; cmake --build "
      "repo/build --target costs-update");
  EXPECT_THAT(must("ctest --test-dir repo/build -L samegrind"),
              HasSubstr("0 tests failed out of 2"));
  slow_down();
  const Result result = shell("ctest --test-dir repo/build -R costs --output-on-failure");
  EXPECT_NE(result.status, 0);
  EXPECT_THAT(result.out, HasSubstr("parse costs "));
  write("repo/CMakeLists.txt",
        read("repo/CMakeLists.txt") + "samegrind_add_test(NAME a COMMAND sh -c [[true; false]])");
  EXPECT_THAT(shell("cmake repo/build").err, HasSubstr("an argument is empty or has a"));
}

}  // namespace
}  // namespace samegrind
