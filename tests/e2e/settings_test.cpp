// `setting`, `cpu-invariance` and `doctor`. Every x86-64 machine in use has SSE4.2.
#include "support/sandbox.h"

namespace samegrind {
namespace {

class Settings : public Sandbox {
 protected:
  void SetUp() override {
#ifndef __x86_64__
    GTEST_SKIP() << "glibc has these hwcaps only on x86";
#endif
  }
};

constexpr const char* two_settings = "settings: {baseline: {}, old: {hwcaps: [-SSE4_2]}}";
constexpr const char* uses_variants =
    R"(char text[999] = "abc"; int main(void) { sink = strcspn(text, "xyz"); })";
constexpr const char* dispatches = R"(#include <sys/platform/x86.h>
OUTLINE void dispatch(void) {
  if (!CPU_FEATURE_ACTIVE(SSE4_2)) for (int i = 0; i < 9; ++i) sink++;
}
int main(void) { dispatch(); })";

TEST_F(Settings, EachIsProbedAndOneWithNoEffectIsReported) {
  compile("prog", uses_variants);
  suite(R"(repeats: 1
settings:
  baseline: {}
  works: {hwcaps: [-SSE4_2]}
  stale: {hwcaps: [-AVX2_Usable]}
  bit-only: {hwcaps: [-AVX]}
  variable: {env: {X: "1"}})");
  const Result result = run();
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.found("setting", "setting"), testing::Contains("stale"));
  EXPECT_THAT(result.found("setting", "setting"),
              testing::Each(testing::AnyOf("stale", "bit-only")));
  EXPECT_THAT(result.found("setting", "details").at(0), HasSubstr("before 2.32"));
  EXPECT_EQ(result.at("/settings/0/effect"), "baseline");
  EXPECT_EQ(result.at("/settings/1/effect"), "effective");
  EXPECT_THAT(result.at("/settings/1/variants"), HasSubstr("strcspn"));
  EXPECT_EQ(result.at("/settings/2/effect"), "none");
  EXPECT_EQ(result.at("/settings/4/effect"), "unverified");
  EXPECT_THAT(run("--setting stale --check setting=error").errors(), ElementsAre("setting"));
}

TEST_F(Settings, HaveNoEffectUnderAProfilerThatDropsTheTunable) {
  write("dropper", "#!/bin/sh\nunset GLIBC_TUNABLES\nexec valgrind \"$@\"\n");
  must("chmod +x dropper");
  EXPECT_EQ(shell("samegrind doctor --valgrind ./dropper --format json").at("/auto"),
            R"(["baseline"])");
}

TEST_F(Settings, AutoRunsWhatDoctorFindsEffective) {
  const Result doctor = shell("samegrind doctor --format json");
  EXPECT_EQ(doctor.status, 0);
  EXPECT_THAT(doctor.at("/auto"), AllOf(HasSubstr("no-sse4.2"), Not(HasSubstr("no-avx512"))));
  const Result result = run("--repeats 1 -- true");
  ASSERT_EQ(result.count("/settings"), doctor.count("/auto"));
  for (size_t i = 1; i < result.count("/settings"); ++i) {
    EXPECT_EQ(result.at("/settings/" + std::to_string(i) + "/name"),
              doctor.at("/auto/" + std::to_string(i)));
    EXPECT_EQ(result.at("/settings/" + std::to_string(i) + "/effect"), "effective");
  }
  EXPECT_THAT(
      must("samegrind doctor"),
      AllOf(HasSubstr("valgrind-"), HasSubstr("other code for strcspn"), HasSubstr("no effect")));
}

TEST_F(Settings, OtherLibraryCodeIsNoDifferenceInOwnCode) {
  compile("prog", uses_variants);
  suite(two_settings);
  const Result result = run();
  EXPECT_THAT(result.errors(), IsEmpty());
  EXPECT_NE(result.at("/runs/0/instructions"), result.at("/runs/2/instructions"));
  EXPECT_EQ(result.at("/runs/0/own_instructions"), result.at("/runs/2/own_instructions"));
}

TEST_F(Settings, OwnCodeThatFollowsTheCpuIsAFinding) {
  compile("prog", dispatches);
  suite(two_settings);
  const Result result = run();
  EXPECT_THAT(result.errors(), ElementsAre("cpu-invariance")) << result;
  EXPECT_THAT(result.found("cpu-invariance", "setting"), ElementsAre("old"));
  EXPECT_THAT(result.found("cpu-invariance", "function"), ElementsAre("dispatch"));
  EXPECT_THAT(result.found("cpu-invariance", "line"), ElementsAre("3"));
  EXPECT_EQ(shell(result.found("cpu-invariance", "reproduce").at(0)).status, 1);
}

TEST_F(Settings, AProgramThatMayFollowTheCpuStillHasAGoldenFile) {
  compile("prog", dispatches);
  suite(std::string("repeats: 1\ngolden_dir: g\n") + two_settings, "golden: cost");
  EXPECT_THAT(run("--update").errors(), ElementsAre("cpu-invariance", "golden"));
  must(
      "samegrind run --check cpu-invariance=off --update; samegrind run --check "
      "cpu-invariance=off");
  EXPECT_THAT(read("g/prog.golden"), HasSubstr("setting: old\n\nfunction: dispatch\n"));
}

TEST_F(Settings, AWrapperNeitherHidesTheProgramNorCountsAsItsCode) {
  compile("prog", dispatches);
  must("printf '#!/bin/sh\\n./prog\\n' >script; chmod +x script");
  write("samegrind.yaml", R"(repeats: 1
settings: {baseline: {}, variable: {env: {OPENSSL_ia32cap: ":~0x20"}}, old: {hwcaps: [-SSE4_2]}}
programs: {a: {command: ./script}, b: {command: [sh, -c, ./prog >/dev/null]}, c: {command: timeout 99 ./prog}})");
  const Result result = run();
  EXPECT_EQ(result.found("cpu-invariance", "function"), Strings(3, "dispatch"));
  EXPECT_EQ(result.found("cpu-invariance", "setting"), Strings(3, "old"));
}

TEST_F(Settings, OutputMustNotFollowTheSetting) {
  compile("prog", "int main(void) { return write(1, getenv(\"X\"), 1) < 0; }");
  suite("repeats: 1\nsettings: {a: {env: {X: a}}, b: {env: {X: b}}}");
  EXPECT_THAT(run().found("cpu-invariance", "message"),
              ElementsAre(HasSubstr("different standard output")));
}

TEST_F(Settings, AFlakeIsNotBlamedOnTheCpu) {
  compile("prog", "int main(void) { for (long n = run_number(); n > 0; --n) sink++; }");
  suite("settings: {a: {}, b: {}}");
  EXPECT_THAT(run().errors(), ElementsAre("determinism", "determinism"));
  EXPECT_THAT(run("--check determinism=off").errors(), ElementsAre("cpu-invariance"));
}

TEST_F(Settings, TheStackLiesAtTheSameAddressUnderEverySetting) {
  compile("prog", "int main(int argc, char** argv) { printf(\"%p %p\", argv, malloc(1)); }");
  suite(
      "repeats: 1\nsettings: {a: {}, b: {hwcaps: [-AVX_Fast_Unaligned_Load, -SSE4_2]}, c: {env: "
      "{A: a-long-long-long-value, B: b}}}");
  const Result result = run();
  EXPECT_THAT(result.errors(), IsEmpty()) << result;
}

TEST_F(Settings, AStaticExecutableIsNotComparedAndTheReportSaysSo) {
  compile("prog", uses_variants, "gcc -O1 -static");
  suite(two_settings);
  const Result result = run();
  EXPECT_THAT(result.errors(), IsEmpty());
  EXPECT_NE(result.at("/runs/0/own_instructions"), result.at("/runs/2/own_instructions"));
  EXPECT_THAT(result.at("/notices"), HasSubstr("static executable"));
}

TEST_F(Settings, ALibraryIsOwnCodeOnlyIfNamed) {
  compile("libwork.so.1", "void work(void) { for (int n = *getenv(\"N\"); n > 0; --n) sink++; }",
          "gcc -O1 -shared -fPIC");
  compile("prog", "void work(void); int main(void) { work(); }",
          "gcc -O1 -Wl,--no-as-needed ./libwork.so.1");
  const std::string top = "repeats: 1\nsettings: {a: {env: {N: a}}, b: {env: {N: b}}}";
  suite(top, "own: [libwrok.so]");
  const Result misspelt = run();
  EXPECT_EQ(misspelt.status, 0);
  EXPECT_THAT(misspelt.found("cpu-invariance", "message"),
              ElementsAre(HasSubstr("matches no object")));
  for (const char* own : {"own: [libwork.so]", "own: [./libwork.so.1]"}) {
    suite(top, own);
    EXPECT_THAT(run().found("cpu-invariance", "function"), ElementsAre("work")) << own;
  }
}

}  // namespace
}  // namespace samegrind
