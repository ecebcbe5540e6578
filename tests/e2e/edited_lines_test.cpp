// What `run --against` says of the edited lines: which ran, and which made other code run more.
#include <fmt/format.h>

#include "support/sandbox.h"

namespace samegrind {
namespace {

class Edits : public Sandbox {
 protected:
  void SetUp() override {
    write("src/config.h", "#define ROUNDS 100\n");
    write("src/work.c", R"c(#include "config.h"
volatile long sink;
static inline void touch(void) {
  sink += 11;
}
void work(long n) {
  touch();
  for (long i = 0; i < n * ROUNDS; ++i) sink += i;
}
void rare(void) {
  sink += 12;
}
void never(void) {
  sink += 13;
}
)c");
    write("src/main.c", R"c(void work(long), rare(void);
int main(int argc, char** argv) {
  work(50);
  if (argc > 1) rare();
}
)c");
    write("src/unused.c", "int unused(void) { return 14; }\n");
    write("tests/t.c", "int check(void) { return 15; }\n");
    write("flags", "-g -O1\n");
    write("samegrind.yaml", R"(repeats: 1
settings: {baseline: {}}
build: gcc @flags src/main.c src/work.c tests/t.c -o app
programs: {a: {command: ./app}, b: {command: ./app rare}}
)");
    write(".gitignore", "/app\n/out*\n/samegrind-out\n");
    must(
        "git init -q; git add -A; git -c user.name=test -c user.email=test@example.invalid commit "
        "-qm base");
  }
  [[nodiscard]] Result against(const std::string& more = "") const {
    must("rm -f app");
    return run("--against HEAD " + more);
  }
  [[nodiscard]] std::string shown(const std::string& format = "text") const {
    return shell("samegrind report --format " + format).out;
  }
};

TEST_F(Edits, AreCountedAlikeFreshResumedAndMerged) {
  must(R"(sed -i 's/+= 1/+= 2/; s|touch();|& // inlined|; $a // no code' src/work.c
sed -i s/15/25/ tests/t.c; echo 'keep: none' >>samegrind.yaml)");
  const Result whole = against();
  EXPECT_EQ(whole.status, 0) << whole;
  EXPECT_EQ(whole.at("/edited_lines/total"), "4");
  EXPECT_EQ(whole.at("/edited_lines/ran"), "3");
  EXPECT_EQ(whole.at("/edited_lines/missed"), R"([{"file":"src/work.c","line":14}])");
  for (const char* format : {"text", "markdown", "html"})
    EXPECT_THAT(shown(format), AllOf(HasSubstr("3 of 4 edited lines with machine code ran"),
                                     HasSubstr("did not run: src/work.c:14")));
  EXPECT_EQ(against("--resume").at("/edited_lines"), whole.at("/edited_lines"));
  EXPECT_EQ(against("--shard 1/2 --out out1").at("/edited_lines/ran"), "2");
  EXPECT_EQ(against("--shard 2/2 --out out2").status, 0);
  EXPECT_EQ(shell("rm app; samegrind merge out1 out2 --format json").at("/edited_lines"),
            whole.at("/edited_lines"));
}

TEST_F(Edits, ThatNoMeasurementReachesAreSaidFirst) {
  EXPECT_EQ(against("--program a").at("/edited_lines/total"), "0");
  EXPECT_THAT(shown(), HasSubstr("Covered: no edited line"));
  must("sed -i s/13/23/ src/work.c; sed -i s/14/24/ src/unused.c");
  EXPECT_EQ(against("--program a").status, 0);
  EXPECT_THAT(shown(), AllOf(testing::StartsWith("No measurement reaches this change: 0 of 1"),
                             HasSubstr("in no measured program: src/unused.c")));
  write("flags", "-O1\n");
  EXPECT_EQ(against("--program a").status, 0);
  EXPECT_THAT(shown(), AllOf(Not(HasSubstr("No measurement")), HasSubstr("for lack of -g")));
}

TEST_F(Edits, InAnotherFileAreFoundFromTheBlamedLine) {
  for (const auto& [edit, cause] :
       {std::pair("s/100/200/ src/config.h", "the nearest edit is in ROUNDS (src/config.h:1)"),
        {"s/50/90/ src/main.c", "the nearest edit is in main (src/main.c:3)"},
        {"s/O1/O0/ flags", "the source of work is unedited, but the compiler made other"}}) {
    must(fmt::format("git checkout -q .; sed -i {}", edit));
    EXPECT_THAT(against("--program a").found("regression", "function"), ElementsAre("work"));
    EXPECT_THAT(shown(), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace samegrind
