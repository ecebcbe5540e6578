#include "support/sandbox.h"

namespace samegrind {
namespace {

class Goldens : public Sandbox {
 protected:
  void SetUp() override {
    build();
    suite("golden_dir: g");
  }

  /// Each change is a macro, and so no part of the toolchain.
  void build(const std::string& changes = "", const std::string& compiler = "gcc -O2") const {
    compile("prog", R"(#ifndef CALLS
#define CALLS 2
#endif
#ifndef WORK
#define WORK 100
#endif
#ifndef RARE
#define RARE rare
#endif
#ifndef BYTES
#define BYTES 1000
#endif
char buffer[9999];
volatile int calls = CALLS, bytes = BYTES;
INLINE void deep(void) { sink = 7; }
INLINE void rare(void) { deep(); sink = 8; }
INLINE void other(void) { sink = 9; }
OUTLINE void work(void) { for (volatile int i = 0; i < WORK; ++i) sink++; }
int main(int argc, char** argv) {
  for (int i = 0; i < calls; ++i) work();
  memset(buffer, 1, bytes);
  if (argc > 5) { RARE(); abort(); }
})",
            compiler + " " + changes);
  }
};

TEST_F(Goldens, AMissingFileIsAnErrorAndUpdateRecordsIt) {
  EXPECT_THAT(run().found("golden", "message"),
              ElementsAre("The golden file g/prog.golden is missing."));
  EXPECT_EQ(run("--update").at("/updated"), R"(["g/prog.golden"])");
  // `rare` never runs, and gcc moves it to main.cold.
  EXPECT_THAT(read("g/prog.golden"), testing::EndsWith(R"(version: 3
level: shape

function: main
  blocks: 1
  calls: work x 2
  inlines: rare (prog.c)
    inlines: deep (prog.c)

function: work
  blocks: 1
)"));
  EXPECT_THAT(run().errors(), IsEmpty());
  EXPECT_EQ(run("--update").at("/updated"), "(none)");
}

TEST_F(Goldens, ShapeHoldsAcrossCompilersAndCosts) {
  must("samegrind run --update");
  for (const char* compiler :
       {"clang -O2", "gcc -O1 -D_FORTIFY_SOURCE=2", "gcc -O2 -no-pie -DWORK=5"}) {
    build("", compiler);
    EXPECT_THAT(run("--repeats 1").found("golden", "message"), IsEmpty()) << compiler;
  }
}

TEST_F(Goldens, ShapeFailsOnOtherCallsAndOnInlinedCallsThatNeverRan) {
  must("samegrind run --update");
  build("-DCALLS=3");
  const Result result = shell("samegrind run");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(
      result.out,
      HasSubstr("      function: main\n    -   calls: work x 2\n    +   calls: work x 3\n"));
  build("-DRARE=other");
  const Result json = run();
  EXPECT_THAT(json.found("golden", "details"),
              ElementsAre(HasSubstr("+   inlines: other (prog.c)")));
  EXPECT_THAT(json.found("golden", "line"), ElementsAre("19"));
  EXPECT_THAT(json.found("golden", "golden_line"), ElementsAre("5"));
}

TEST_F(Goldens, CostFailsOnASlowerFunctionUnlessTolerated) {
  suite("golden_dir: g", "golden: {level: cost}");
  must("samegrind run --update");
  EXPECT_THAT(read("g/prog.golden"), Not(HasSubstr("/")));
  build("-DBYTES=5000");
  EXPECT_THAT(run().errors(), IsEmpty());
  build("-DWORK=105");
  EXPECT_THAT(run().found("golden", "function"), ElementsAre("work"));
  suite("golden_dir: g", "golden: {level: cost, tolerance: 10%}");
  EXPECT_THAT(run().errors(), IsEmpty());
}

TEST_F(Goldens, ProcessAlsoFailsOnLibraryCosts) {
  suite("golden_dir: g\nsettings: {a: {}, b: {env: {TZ: CET}}}", "golden: process");
  must("samegrind run --update");
  EXPECT_THAT(run("--setting b --out elsewhere").found("golden", "message"), IsEmpty());
  build("-DBYTES=5000");
  const Result result = run("--setting a");
  EXPECT_THAT(result.errors(), ElementsAre("golden"));
  EXPECT_THAT(result.found("golden", "details"), ElementsAre(HasSubstr("library: libc.so.6")));
}

TEST_F(Goldens, ProcessInALongerFolderIsNotComparableRatherThanARegression) {
  suite("golden_dir: g", "golden: process");
  must("samegrind run --update; mkdir moved; cp -r prog g samegrind.yaml moved");
  const Result result = run("moved/samegrind.yaml");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.found("golden", "details"), ElementsAre(HasSubstr("path lengths")));
}

TEST_F(Goldens, AnotherCompilerIsNotComparableAndGetsAFileOfItsOwn) {
  suite("golden_dir: g\nrepeats: 1", "golden: cost");
  must("samegrind run --update");
  const std::string for_gcc = read("g/prog.golden");
  build("", "clang -O2");
  const Result result = run();
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.found("golden", "message"), ElementsAre(HasSubstr("not comparable")));
  EXPECT_THAT(result.found("golden", "details"),
              ElementsAre(AllOf(HasSubstr("GNU C"), HasSubstr("clang"))));
  build("-DCALLS=3", "clang -O2");
  EXPECT_THAT(run().errors(), ElementsAre("golden"));

  must("samegrind run --update");
  EXPECT_EQ(list_folder(path("g")).size(), 2);
  EXPECT_EQ(read("g/prog.golden"), for_gcc);
  EXPECT_THAT(run().found("golden", "message"), IsEmpty());
  build();
  const Result again = run();
  EXPECT_THAT(again.found("golden", "message"), IsEmpty());
  EXPECT_THAT(again.at("/notices"), Not(HasSubstr("orphaned")));
}

TEST_F(Goldens, OwnCodeWithoutDebugInformationIsRecordedOrNoted) {
  write("work.c", "void work(void) { for (volatile int i = 0; i < N; ++i); }");
  const auto link = [&](const char* flags) {
    must(std::string("gcc -c work.c ") + flags);
    compile("prog", "void work(void); int main(void) { work(); }", "gcc work.o");
  };
  link("-DN=1");
  suite("golden_dir: g\nrepeats: 1", "golden: cost");
  EXPECT_THAT(run("--update").at("/notices"), HasSubstr("code in prog has no debug information"));
  suite("golden_dir: g\nrepeats: 1", "golden: process");
  must("samegrind run --update");
  link("-DN=2");
  EXPECT_THAT(run().found("golden", "details"), ElementsAre(HasSubstr("library: prog work")));
}

TEST_F(Goldens, AProgramWithoutAnyDebugInformationHasOnlyAProcessLevel) {
  must("strip prog");
  suite("golden_dir: g\nrepeats: 1", "golden: cost");
  EXPECT_THAT(run("--update").found("golden", "message"), ElementsAre(HasSubstr("say nothing")));
  suite("golden_dir: g\nrepeats: 1", "golden: process");
  must("samegrind run --update");
  EXPECT_THAT(run().found("golden", "message"), IsEmpty());
  build("-DWORK=101 -s");
  EXPECT_THAT(run().found("golden", "details"), ElementsAre(HasSubstr("library: prog (unnamed)")));
}

TEST_F(Goldens, ANewLibraryIsTheProgramsChangeAndANewSettingIsNot) {
  suite("golden_dir: g\nrepeats: 1", "golden: process");
  must("samegrind run --update");
  build("-Wl,--no-as-needed -lm");
  EXPECT_THAT(run().errors(), ElementsAre("golden"));
  build();
  suite("golden_dir: g\nsettings: {baseline: {}, more: {env: {A: b}}}", "golden: process");
  const Result result = run("--setting baseline");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.found("golden", "details"), ElementsAre(HasSubstr("environment")));
}

TEST_F(Goldens, TemplatesOfTheStandardLibraryHaveACostButNoShape) {
  write(
      "prog.cpp",
      "#include <map>\nint main() { std::map<int, int> m; for (int i = 0; i < N; ++i) m[i] = i; }");
  suite("golden_dir: g\nrepeats: 1", "golden: cost");
  must("g++ -gdwarf-4 -DN=5 prog.cpp -o prog; samegrind run --update");
  EXPECT_THAT(read("g/prog.golden"), Not(HasSubstr("std::")));
  must("g++ -gdwarf-4 -DN=6 prog.cpp -o prog");
  EXPECT_THAT(run().found("golden", "function"), ElementsAre("(system headers)", "main"));
  must("clang++ -O2 -gdwarf-4 -DN=5 prog.cpp -o prog");
  EXPECT_THAT(run().errors(), IsEmpty());
}

TEST_F(Goldens, RaisingTheLevelNeedsAnUpdate) {
  must("samegrind run --update");
  suite("golden_dir: g", "golden: cost");
  EXPECT_THAT(run().errors(), ElementsAre("golden"));
  must("samegrind run --update; samegrind run");
  EXPECT_THAT(list_folder(path("g")), ElementsAre("prog.golden"));
}

TEST_F(Goldens, UpdateRefusesARunThatFailedOrVaried) {
  must("samegrind run --update");
  const std::string before = read("g/prog.golden");
  for (const char* source : {"int main(void) { return 1; }",
                             "int main(void) { for (long n = run_number(); n; --n) sink++; }"}) {
    compile("prog", source);
    const Result result = run("--update --check run=warn --check determinism=warn");
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.found("golden", "message"), ElementsAre(HasSubstr("was not updated")));
    EXPECT_EQ(read("g/prog.golden"), before);
  }
}

TEST_F(Goldens, FunctionsSelectsAndSelectingNothingIsAnError) {
  suite("golden_dir: g", "golden: {functions: ['wo*']}");
  must("samegrind run --update");
  EXPECT_THAT(read("g/prog.golden"), AllOf(HasSubstr("function: work"), Not(HasSubstr("main"))));
  suite("golden_dir: g", "golden: {functions: [work, wrok]}");
  EXPECT_THAT(run().found("golden", "message"),
              ElementsAre(HasSubstr("\"wrok\" in `functions` matches no")));
  suite("golden_dir: h");
  must("strip -g prog");
  EXPECT_THAT(run("--update").found("golden", "advice"), ElementsAre(HasSubstr("with -g")));
  EXPECT_FALSE(exists("h"));
}

TEST_F(Goldens, AnOrphanGetsANoticeButNotTheFileOfAnUnselectedProgram) {
  write("samegrind.yaml",
        "golden_dir: g\nsettings: {a: {}}\nprograms: {one: {command: ./prog}, two: {command: "
        "./prog}}");
  must("samegrind run --update; cp g/one.golden g/gone.golden");
  const Result result = run("--program one");
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(must("grep -o '[^\"]* is orphaned' samegrind-out/report.json"),
            "g/gone.golden is orphaned\n")
      << result;
}

TEST_F(Goldens, ADamagedFileStopsTheRunAndALaterVersionIsNeverOverwritten) {
  write("g/prog.golden", "version: 1\n<<<<<<< HEAD\n");
  const Result result = run();
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("g/prog.golden:2: a merge conflict"));
  must("samegrind run --update; samegrind run");
  write("g/prog.golden", "version: 4\n");
  EXPECT_EQ(run("--update").status, 2);
  EXPECT_EQ(read("g/prog.golden"), "version: 4\n");
}

TEST_F(Goldens, CxxShapeHoldsAcrossCompilers) {
  write("prog.cpp", R"(#include <array>
static volatile int sink;
struct Counter { Counter() __attribute__((noinline)) { sink = 1; } } counter;
namespace ns {
template <typename T> __attribute__((always_inline)) inline void store(T value) { sink = value; }
__attribute__((noinline)) int depth(int n) { store<long>(n); if (n > 0) sink = depth(n - 1); return n; }
}
int main() { std::array<int, 2> a{sink + 2, 0}; ns::depth(a.front()); })");
  must(
      "g++ -O2 -gdwarf-4 prog.cpp -o prog; samegrind run --update; clang++ -O2 -gdwarf-4 prog.cpp "
      "-o prog; samegrind run");
  EXPECT_THAT(read("g/prog.golden"),
              HasSubstr("function: ns::depth(int)\n  blocks: 1\n  calls: ns::depth(int) x 3\n  "
                        "inlines: store (prog.cpp)\n"));
}

}  // namespace
}  // namespace samegrind
