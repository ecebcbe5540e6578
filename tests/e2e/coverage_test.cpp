// A pass says what it did not cover, and advice leads somewhere.
#include "support/sandbox.h"

namespace samegrind {
namespace {

using Coverage = Sandbox;

TEST_F(Coverage, APassSaysWhichCostsWentUnjudged) {
  compile("prog", "int main(void) { return 0; }");
  const auto notices = [&](const std::string& golden, const std::string& options) {
    suite("repeats: 1\ngolden_dir: g", "golden: " + golden);
    const Result result = run(options);
    EXPECT_EQ(result.status, 0) << result;
    return result.at("/notices");
  };
  suite("repeats: 1");
  EXPECT_THAT(run().at("/notices"),
              AllOf(HasSubstr("costs were not compared with an earlier version"),
                    HasSubstr("with one setting, cpu-invariance is not checked")));
  EXPECT_THAT(notices("cost", "--update"),
              HasSubstr("`cost` does not judge what calls into libraries cost"));
  EXPECT_THAT(
      notices("shape", ""),
      HasSubstr("has the level cost, but the suite asks for shape, so its costs were not judged"));
  compile("prog",
          "#include <pthread.h>\nvoid* f(void* p) { return p; }\n"
          "int main(void) { pthread_t t; pthread_create(&t, 0, f, 0); pthread_join(t, 0); }");
  EXPECT_THAT(notices("cost", "--update"),
              HasSubstr("no costs were recorded or judged, despite `golden: cost`"));
}

TEST_F(Coverage, AdviceToUpdateIsGivenOnlyWhereThatWorks) {
  compile("prog", R"(OUTLINE void work(int n) { while (n-- > 0) sink++; }
int main(void) { work(atoi(getenv("N"))); })");
  const std::string top =
      "settings: {a: {env: {N: 1}}, b: {env: {N: 5}}}\nrepeats: 1\ngolden_dir: g\n";
  suite(top, "golden: cost");
  EXPECT_THAT(
      run().found("golden", "advice"),
      ElementsAre(AllOf(HasSubstr("differs between settings"), Not(HasSubstr("--update")))));
  suite(top + "waivers: [{check: cpu-invariance, function: work, reason: r}]", "golden: cost");
  EXPECT_THAT(run().found("golden", "advice"), ElementsAre(HasSubstr("--update")));
  EXPECT_EQ(run("--update").status, 0);
  EXPECT_THAT(read("g/prog.golden"), HasSubstr("setting: b"));
  EXPECT_EQ(run().status, 0);
}

TEST_F(Coverage, AWaiverForAnotherProfilerIsNotStale) {
  compile("prog", "int main(void) { return 0; }");
  suite("repeats: 1\nwaivers: [{check: contiguity, profiler: '2.*', reason: r}]");
  EXPECT_THAT(run().found("waiver", "message"), IsEmpty());
}

}  // namespace
}  // namespace samegrind
