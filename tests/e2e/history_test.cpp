// `report`, its history, and the script that keeps that on a branch.
#include <fmt/format.h>

#include "support/sandbox.h"

namespace samegrind {
namespace {

class History : public Sandbox {
 protected:
  /// Real results in `good` and `bad`.
  void SetUp() override {
    write("samegrind.yaml",
          "settings: {s: {}}\nchecks: {profiler: off}\nprograms: {\"<i>'; DROP TABLE nights --\": "
          "{command: [./prog]}}");
    must(
        "git init -q; git config user.name n; git config user.email n@example.com; git commit -q "
        "--allow-empty -m one");
    compile("prog", "int main(void) { return 0; }");
    must("samegrind run --out good");
    compile("prog", "int main(void) { for (long n = run_number(); n > 0; --n) sink++; }",
            "clang -O1");
    EXPECT_EQ(run("--out bad -j1").status, 1);
  }

  [[nodiscard]] Result night(const std::string& results, int day,
                             const std::string& format = "json") const {
    return shell(fmt::format(
        "samegrind report {0} --history h.db --date 2031-01-{1:02} --commit c{1} --format {2}",
        results, day, format));
  }
};

TEST_F(History, TellsWhatIsNewFixedAndStillFailingInEveryFormat) {
  EXPECT_EQ(night("good", 1).status, 0);
  const Result second = night("bad", 2);
  EXPECT_EQ(second.status, 1);
  EXPECT_EQ(second.at("/history/new/0/check"), "determinism");
  EXPECT_THAT(second.at("/history/nights/1/toolchain_changes/0"), HasSubstr("clang version"));
  const Result third = night("bad", 3);
  EXPECT_EQ(third.at("/history/still_failing/0/since"), R"({"commit":"c2","date":"2031-01-02"})");
  EXPECT_EQ(third.at("/history/still_failing/0/last_passed/commit"), "c1");
  EXPECT_EQ(third.at("/history/programs/0/flaky_cells"), "2");
  for (const char* format : {"text", "markdown", "html"}) {
    EXPECT_THAT(
        night("bad", 3, format).out,
        AllOf(HasSubstr("0 new, 0 fixed, 1 still failing"),
              HasSubstr("Failing since 2031-01-02 (c2), 2 nights"), HasSubstr("20.8% to 93.9%")))
        << format;
  }
  EXPECT_THAT(night("bad", 3, "html").out,
              AllOf(HasSubstr("<path class=\"change\""), Not(HasSubstr("<i>'"))));
  EXPECT_THAT(night("bad", 3, "markdown | cmark-gfm --unsafe").out,
              AllOf(HasSubstr("\n ^\n"), Not(HasSubstr("<i>"))));
  EXPECT_EQ(night("good", 4).at("/history/fixed/0/since/commit"), "c2");
  // An earlier night is shown as it was then.
  EXPECT_EQ(night("bad", 2).out, second.out);
}

TEST_F(History, RecordsEachNightOnceWithItsCommitAlsoFromManyWriters) {
  const Result first = shell("samegrind report good --history h.db --format json");
  EXPECT_EQ(first.at("/history/nights/0/commit") + "\n", must("git rev-parse HEAD"));
  EXPECT_EQ(first.at("/history/nights/0/toolchain/profiler"), first.at("/profiler"));
  const std::string before = read("h.db");
  must("samegrind report good --history h.db");
  EXPECT_EQ(read("h.db"), before);
  const auto nights_after = [&](const std::string& step) {
    must(step);
    return shell("samegrind report bad --history resumed.db --format json")
        .count("/history/nights");
  };
  EXPECT_EQ(nights_after("true"), 1);
  EXPECT_EQ(
      nights_after(
          R"(printf '\nwaivers: [{check: determinism, reason: r}]' >>samegrind.yaml; samegrind run --out bad --resume)"),
      1);
  EXPECT_EQ(must("sqlite3 resumed.db 'SELECT level FROM findings'"), "waived\n");
  EXPECT_EQ(nights_after("git commit -q --allow-empty -m two; samegrind run --out bad --resume"),
            2);
  must(
      "for i in 1 2; do seq 10 21; done | xargs -P 12 -I{} samegrind report good --history new.db "
      "--date 2031-01-{}");
  EXPECT_EQ(must("sqlite3 new.db 'SELECT count(*) FROM nights JOIN programs ON night = id; PRAGMA "
                 "user_version'"),
            "12\n2\n");
}

TEST_F(History, RefusesWhatItCannotRecordAndLosesNothing) {
  must(
      "samegrind report good --history later.db; cp later.db strict.db; sqlite3 later.db 'PRAGMA "
      "user_version = 3'");
  must(
      "sqlite3 other.db 'CREATE TABLE t (x)'; seq 999 >text.db; samegrind run --shard 2/2 --out "
      "shard");
  must(
      "sqlite3 strict.db \"CREATE TRIGGER t BEFORE INSERT ON findings BEGIN SELECT RAISE(FAIL, 'no "
      "room'); END\"");
  must(
      "cp -r good torn; truncate -s -9 torn/samegrind-summary; cp -r good begun; rm "
      "begun/samegrind-summary");
  const std::string before = must("sha256sum *.db");
  for (const auto& [arguments, status, message] :
       std::vector<std::tuple<std::string, int, std::string>>{
           {"good --history later.db", 2, "later.db is a history of version 3"},
           {"good --history other.db", 2, "other.db is another program's database"},
           {"good --history text.db", 2, "text.db: file is not a database"},
           {"bad --history strict.db", 3, "no room; nothing was recorded"},
           {"shard --history new.db", 2, "shard is only shard 2/2"},
           {"good --history new.db --date 2031-02-30", 2, "--date: expected a day"},
           {"good --history new.db --report html=new.db", 2, "already an input"},
           {"torn", 2, "torn/samegrind-summary:"},
           {"begun", 3, "no finished results"},
           {".", 2, "no results folder"}}) {
    const Result result = shell("samegrind report " + arguments);
    EXPECT_EQ(result.status, status) << arguments;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
  EXPECT_EQ(must("sha256sum *.db"), before);
}

TEST_F(History, LastsOnABranch) {
  must("git init -q --bare remote; git remote add origin remote");
  const std::string record = SAMEGRIND_SOURCE_DIR "/scripts/record-night ";
  EXPECT_EQ(shell(record + "good").status, 0);
  EXPECT_EQ(shell(record + "bad").status, 1);
  EXPECT_EQ(shell(record + "bad").status, 1);
  EXPECT_EQ(shell(record + "nowhere").status, 2);
  EXPECT_EQ(must("git -C remote rev-list --count nightly; git ls-files"), "2\n");
  EXPECT_THAT(must("git -C remote show nightly:README.md"),
              HasSubstr("after 1 night on record: 1 new"));
  EXPECT_EQ(must("git -C remote show nightly:index.html"), read("bad/report.html"));
}

}  // namespace
}  // namespace samegrind
