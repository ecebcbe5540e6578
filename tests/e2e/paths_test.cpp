// Names and paths that mean something to a shell, to Valgrind or to a file system.
#include <fmt/format.h>

#include "base/escape.h"
#include "support/sandbox.h"

namespace samegrind {
namespace {

using Paths = Sandbox;

TEST_F(Paths, NoNameLeadsAWriteOutsideItsFolder) {
  compile("prog", "int main(void) {}");
  const Strings names = {"..",  ".",     "../../../up", path("absolute"),
                         "a/b", "a=2Fb", "-x",          std::string(300, 'n')};
  std::string programs;
  for (const std::string& name : names)
    programs += fmt::format("  '{}': {{command: ../prog}}\n", name);
  write("in/samegrind.yaml",
        "repeats: 1\ngolden_dir: g\nsettings: {'../../../..': {}}\nprograms:\n" + programs);
  const std::string outside =
      "find .. -path ../cache -prune -o -path ../work/in/g -prune -o -path ../work/in/out -prune "
      "-o -print | sort";
  const std::string before = must(outside);
  const Result result = shell("cd in; samegrind run --update --out out --format json");
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(must(outside), before);
  // Each has a file and a folder of its own, at the usual depth.
  EXPECT_EQ(must("find in/g -maxdepth 1 -type f | wc -l"), "8\n");
  EXPECT_EQ(must("find in/out/runs -mindepth 4 -maxdepth 4 -name callgrind.out | wc -l"), "8\n");
}

TEST_F(Paths, ACopyOfARunIsTheUsersAndALinkIsNotFollowed) {
  compile("prog", "int main(void) {}");
  suite("repeats: 1");
  must(R"(samegrind run --repeats 2; cd samegrind-out/runs; cp -r prog before; cp -r prog ../../copy
mkdir -p my/empty/0; cd ../..; samegrind run; diff -r copy samegrind-out/runs/before)");
  EXPECT_EQ(must("cd samegrind-out/runs; echo */*/*"),
            "before/baseline/0 before/baseline/1 my/empty/0 prog/baseline/0\n");
  for (const char* plant :
       {"cp -r copy/baseline/1 samegrind-out/runs/prog/baseline",
        "rm -r samegrind-out/runs/prog; ln -s ../../copy samegrind-out/runs/prog"}) {
    const Result result = shell(fmt::format("{}; samegrind run -j1 --repeats 2", plant));
    EXPECT_EQ(result.status, 2) << plant;
    EXPECT_THAT(result.err, HasSubstr("files that samegrind did not write"));
    must(
        "for each in copy samegrind-out/runs/prog; do diff -r "
        "{$each,samegrind-out/runs/before}/baseline/1; done");
  }
}

TEST_F(Paths, BlanksPercentSignsQuotesAndOtherScriptsWorkEverywhere) {
  const std::string odd = "a b %p%q{X}% 'c' \"d\" é日本";
  compile("prog", R"(OUTLINE void spin(long n) { while (n-- > 0) sink++; }
int main(int argc, char** argv) { spin(argc > 1 ? run_number() : 1); })");
  write("suite", fmt::format(R"(golden_dir: &odd '{0}.g'
settings: {{plain: {{}}, '{0}': {{hwcaps: [-ERMS]}}}}
programs:
  '{0}': {{command: ['./{0}'], golden: cost, pin: [time]}}
)",
                             replace_all(odd, "'", "''")));
  const std::string inside =
      fmt::format(R"(odd={}; mkdir -p "$odd"; cd "$odd"; export TMPDIR=$PWD PATH=$PWD/bin:$PATH; )",
                  shell_words({odd}));
  install(path(odd));
  must(inside + R"(cp ../prog.c "$odd.c"; cp ../suite "$odd.yaml"
gcc -O1 -gdwarf-4 -include ../prelude.h "$odd.c" -o "$odd"
samegrind run "$odd.yaml" --update --out "$odd.out"
for i in 1 2; do samegrind run "$odd.yaml" --shard $i/2 --out "$odd.$i"; done
samegrind merge "$odd".[12] --out "$odd.out" --report "html=$odd.html"
samegrind report "$odd.out" --history "$odd.db"; test -s "$odd.db"
samegrind check --check profiler=warn --attribution "$odd.out")");

  const Result flaky =
      shell(inside + R"(samegrind run --setting baseline --format json -- "./$odd" x)");
  EXPECT_THAT(flaky.found("determinism", "file"), ElementsAre(odd + ".c")) << flaky;
  const Result again = shell(inside + flaky.found("determinism", "reproduce").at(0));
  EXPECT_EQ(again.status, 1) << again;
  EXPECT_THAT(again.out, HasSubstr("first in spin"));
}

}  // namespace
}  // namespace samegrind
