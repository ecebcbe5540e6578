// What results give away: never the value of a `--define`, and only source lines that were
// measured.
#include "support/sandbox.h"

namespace samegrind {
namespace {

class Disclosure : public Sandbox {
 protected:
  /// With its cache and every report in the folder. What it prints is added to the file `printed`.
  [[nodiscard]] int status_of(const std::string& arguments) const {
    return shell(
               "export XDG_CACHE_HOME=$PWD/cache GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY=summary; "
               "ulimit -Sc hard; samegrind " +
               arguments + " &>>printed")
        .status;
  }

  [[nodiscard]] std::string files_with(const std::string& text) const {
    return must("grep -rl " + text + " . || [[ $? == 1 ]]");
  }
};

TEST_F(Disclosure, ADefinedValueIsInNoFileAndTheReproduceLineAsksForIt) {
  compile("prog", R"(int main(void) { if (strlen(getenv("KEY")) == 9) abort(); })");
  write("samegrind.yaml", R"(repeats: 1
checks: {profiler: off}
vars: {key: "Bearer ${api-key}"}
settings: {a: {}, b: {env: {OTHER: "${other}"}}}
programs: {prog: {command: [./prog, "${size}"], env: {KEY: "${api-key}", HEADER: "${key}"}}})");
  const std::string defines = " --define api-key=tangerine --define=other=1 --define size=large";
  EXPECT_EQ(status_of("run --shard 1/2 --out s1" + defines), 1);
  EXPECT_EQ(status_of("run --shard 2/2 --out s2" + defines), 1);
  EXPECT_EQ(status_of("merge s1 s2 --report html=r.html --report sarif=r.sarif"), 1);
  EXPECT_EQ(status_of("report --history h.db --report junit=r.xml"), 1);
  EXPECT_EQ(files_with("tangerine"), "");

  const std::string line = shell("samegrind report --format json").found("run", "reproduce").at(0);
  EXPECT_EQ(line, R"(samegrind run --define size=large --program prog --setting a )"
                  R"(--define api-key="${api_key?}" --define other="${other?}")");
  EXPECT_THAT(shell(line).err, HasSubstr("api_key"));
  EXPECT_THAT(shell("api_key='tan * ine' other=; " + line).out, HasSubstr("killed by SIGABRT"));

  const std::string changed = replace_all(defines, "tangerine", "nectarine");
  EXPECT_THAT(run("--shard 2/2 --out s2 --resume" + defines).at("/runs/0/reused"), "true");
  EXPECT_THAT(run("--shard 2/2 --out s2 --resume" + changed).at("/runs/0/reused"), "(none)");
  EXPECT_THAT(shell("samegrind merge s1 s2").err, HasSubstr("programs"));
}

TEST_F(Disclosure, ADefinedValueIsNeitherInAQuotedSourceLineNorInAnError) {
  compile("prog", "const char* key = \"tangerine\";\nint main(void) {}");
  suite("repeats: 1", "env: {KEY: '${key}'}");
  EXPECT_EQ(status_of("run --out before --define key=tangerine"), 0);
  compile("prog", "const char* key = \"tangerine\";\nint main(void) { while (++sink < 9999) {} }");
  EXPECT_EQ(status_of("run --baseline before --report html=r.html --define key=tangerine"), 1);
  EXPECT_THAT(read("r.html"), HasSubstr("${key}&quot;;"));
  suite("", "stdin: '${key}.txt'");
  EXPECT_EQ(status_of("run --define key=tangerine"), 2);
  EXPECT_EQ(files_with("tangerine --exclude=prog --exclude=prog.c"), "");
}

TEST_F(Disclosure, AHuntNamesNoDefinedValueInTheProfilersCommand) {
  compile("prog", "int main(void) { return sink; }");
  suite("", "env: {KEY: '${key}'}");
  EXPECT_EQ(status_of("hunt --function main --define key=tangerine " + profiler_with("split-some")),
            1);
  EXPECT_THAT(read("printed"), HasSubstr("--function main --define key=\"${key?}\""));
  EXPECT_EQ(files_with("tangerine"), "");
}

TEST_F(Disclosure, ABaseThatDoesNotBuildIsReportedWithoutDefinedValues) {
  compile("prog", "int main(void) {}");
  suite("repeats: 1\nbuild: [[sh, fetch, '${key}', '-j${jobs}']]");
  write("fetch", "echo \"line 1: $1 is refused\" >&2; exit 1");
  must(
      "git init -q; git add fetch samegrind.yaml; git -c user.name=test -c "
      "user.email=test@example.invalid commit -qm base; : >fetch");
  EXPECT_EQ(status_of("run --against HEAD --define key=tangerine --define jobs=1"), 1);
  EXPECT_THAT(read("printed"), AllOf(HasSubstr("`sh fetch '${key}' '-j${jobs}'` exited"),
                                     HasSubstr("line 1: ${key} is refused")));
  EXPECT_EQ(files_with("tangerine"), "");
}

TEST_F(Disclosure, FilesThatADefinedValueNamesAreWatchedButNotStoredByName) {
  compile("prog", R"(int main(void) { if (fopen(getenv("KEY"), "r")) sink++; })");
  suite("repeats: 1\nbuild: []", "env: {KEY: '${outside}/${key}'}\nstdin: '${key}.txt'");
  must(
      "touch tangerine.txt; git init -q; git add .; git -c user.name=test -c "
      "user.email=test@example.invalid commit -qm base");
  const auto said_by_run = [&] {
    write("printed", "");
    EXPECT_EQ(status_of("run --against HEAD --resume --define key=tangerine --define outside=" +
                        parent_folder(parent_folder(path("prog")))),
              0);
    return read("printed");
  };
  said_by_run();
  EXPECT_EQ(files_with("tangerine --exclude-dir=.git"), "");
  EXPECT_THAT(must("zcat samegrind-out/samegrind-costs/*"), Not(HasSubstr("tangerine")));
  EXPECT_THAT(said_by_run(), AllOf(HasSubstr("1 run reused"), HasSubstr("from the cache")));
  write("../tangerine", "");
  EXPECT_THAT(said_by_run(), AllOf(Not(HasSubstr("reused")), Not(HasSubstr("from the cache"))));
}

TEST_F(Disclosure, ResultsQuoteTheSourceAsItWasMeasuredWhereverTheyAreRead) {
  const std::string source = R"(OUTLINE void work(int n) { while (n--) sink++; }  // as measured
int main(void) { work(ROUNDS * atoi(getenv("N"))); })";
  const auto page = [&](const std::string& command) {
    return shell(command + " --format html").out;
  };
  compile("prog", source, "gcc -O1 -DROUNDS=1000");
  suite("repeats: 1\nchecks: {profiler: off}\nsettings: {a: {env: {N: 1}}, b: {env: {N: 2}}}");
  // Neither shard has a finding; only the merge does.
  must("for i in 1 2; do samegrind run --shard $i/2 --out s$i; done");
  EXPECT_THAT(page("samegrind merge s1 s2 --out base"), HasSubstr("as measured"));
  compile("prog", source, "gcc -O1 -DROUNDS=2000");
  const std::string slower = page("samegrind run --shard 1/1 --baseline base");
  EXPECT_THAT(slower, testing::ContainsRegex("class=\"code\">OUTLINE.* as measured"));

  must("sed -i 's/as measured/edited since/' prog.c; touch -d '2 hours' prog.c; mkdir elsewhere");
  for (const char* command :
       {"samegrind report", "cd elsewhere; samegrind report ../samegrind-out"})
    EXPECT_TRUE(page(command) == slower) << command;
  EXPECT_TRUE(contains(page("samegrind merge samegrind-out --out merged"), "as measured"));
  // The program is still the one that was built from the earlier lines.
  for (const char* command :
       {"samegrind merge s1 s2 --out merged", "samegrind run --resume --baseline base"}) {
    const std::string html = page(command);
    EXPECT_TRUE(contains(html, "cpu-invariance") && !contains(html, "edited since")) << command;
  }
}

}  // namespace
}  // namespace samegrind
