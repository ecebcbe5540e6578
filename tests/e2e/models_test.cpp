// CPU models: the setting key `cpu`, what `auto` makes of it, and life without the tracer.
#include "base/escape.h"
#include "support/sandbox.h"

namespace samegrind {
namespace {

class Models : public Sandbox {
 protected:
  void SetUp() override {
    if (!contains(read_file("/proc/cpuinfo"), " avx2 "))
      GTEST_SKIP() << "the models need a host with AVX2";
  }

  /// `plain` is the body of the fallback, on line 2.
  void compile_dispatcher(const std::string& plain, const std::string& compiler = "gcc -O1") const {
    compile("prog",
            "OUTLINE __attribute__((target(\"avx2\"))) int count_avx2(int n) { return n; }\n"
            "OUTLINE int count_plain(int n) { " +
                plain +
                " }\n"
                "OUTLINE int count_avx512(int n) { return n + sink; }\n"
                "int main(void) { printf(\"%d\\n\", __builtin_cpu_supports(\"avx512f\") ? "
                "count_avx512(7) : "
                "__builtin_cpu_supports(\"avx2\") ? count_avx2(7) : count_plain(7)); }",
            compiler);
  }

  static constexpr const char* quick = "repeats: 1\nchecks: {profiler: off}\n";
  static constexpr const char* old_and_new =
      "repeats: 1\nchecks: {profiler: off}\nsettings: {new: {}, old: {cpu: x86-64-v2}}\n";
  /// All of `auto` that matters here.
  static constexpr const char* with_models =
      "--setting baseline --setting 'x86*' --setting 'sandy*'";
};

TEST_F(Models, EachGivesItsOwnCpuidToAStaticChildWhateverTheHostHas) {
  compile("prog", R"(#include <cpuid.h>
int main(int argc, char** argv) {
  if (argc == 1) return system("env -i ./prog child");
  unsigned a, b, c = 0, d, features; __get_cpuid(1, &a, &b, &features, &d);
  b = 0; __get_cpuid_count(7, 0, &a, &b, &c, &d);
  printf("sse4.2=%d avx=%d avx2=%d rdrand=%d rdseed=%d\n", !!(features & bit_SSE4_2), !!(features & bit_AVX), !!(b & bit_AVX2),
         !!(features & bit_RDRND), !!(b & bit_RDSEED));
})",
          "gcc -O1 -static");
  suite(std::string(quick) +
            "settings: {a: {cpu: x86-64-v3}, b: {cpu: sandybridge}, c: {cpu: x86-64-v2}, d: {cpu: "
            "x86-64}}",
        "compare_output: false");
  const Result result = run();
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.at("/settings/3/effect"), "effective");
  EXPECT_EQ(must("cat samegrind-out/runs/prog/*/0/stdout"),
            "sse4.2=1 avx=1 avx2=1 rdrand=0 rdseed=0\nsse4.2=1 avx=1 avx2=0 rdrand=0 rdseed=0\n"
            "sse4.2=1 avx=0 avx2=0 rdrand=0 rdseed=0\nsse4.2=0 avx=0 avx2=0 rdrand=0 rdseed=0\n");
}

TEST_F(Models, AutoFindsAWrongFallbackAndSaysWhatRanWhere) {
  compile_dispatcher("return n - 1;");
  suite(std::string(quick) + "settings: auto");
  const Result result = run(with_models);
  EXPECT_THAT(result.found("cpu-invariance", "setting"),
              ElementsAre("sandybridge", "x86-64-v2", "x86-64"))
      << result;
  EXPECT_EQ(result.found("cpu-invariance", "function"), Strings(3, "count_plain"));
  EXPECT_EQ(result.found("cpu-invariance", "line"), Strings(3, "2"));
  EXPECT_THAT(result.at("/notices"),
              AllOf(HasSubstr("count_avx2 ran only under baseline and x86-64-v3"),
                    HasSubstr("AVX-512, which the profiler lacks, so none tested count_avx512")));
  EXPECT_THAT(result.at("/cpu_paths"), HasSubstr(R"("function":"count_avx512")"));
}

TEST_F(Models, AutoAddsNoneWhereOnlyTheRuntimesAsk) {
  write("prog.cpp", "#include <random>\nint main() { std::random_device unused; }");
  must("g++ -O1 -g prog.cpp -o prog");
  compile("fixed", "int main(void) { puts(\"a\"); }", "gcc -O1 -static");
  write("samegrind.yaml",
        std::string(quick) +
            "pin: [getrandom]\nprograms: {prog: {command: ./prog}, fixed: {command: ./fixed}}");
  const Result result = run(with_models);
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.count("/settings"), 1);
  EXPECT_EQ(result.count("/runs"), 2);
}

TEST_F(Models, AnotherEndingNamesThePathAndASlowFallbackIsARegression) {
  compile_dispatcher("exit(3);");
  suite(old_and_new);
  EXPECT_THAT(run().found("cpu-invariance", "function"), ElementsAre("count_plain"));

  compile_dispatcher("return n;");
  suite(std::string(old_and_new) + "golden_dir: golden", "golden: total");
  EXPECT_EQ(run("--update").status, 0);
  compile_dispatcher("for (int i = 0; i < 999; ++i) sink++; return n;");
  EXPECT_THAT(run().found("regression", "setting"), ElementsAre("old"));
}

TEST_F(Models, AnInstructionThatTheModelLacksFailsANamedOneAndIsANoteUnderAuto) {
  compile("prog", R"(#include <immintrin.h>
OUTLINE int twice(int n) {
  volatile __m256i v = _mm256_set1_epi32(n); return _mm256_extract_epi32(_mm256_add_epi32(v, v), 0); }
int main(void) { return twice(__builtin_cpu_supports("sse2")) == 0; })",
          "gcc -O1 -mavx2");
  // Valgrind itself would execute AVX2 under the first.
  suite(std::string(quick) +
        "settings: {a: {cpu: sandybridge}, b: {cpu: x86-64-v2}, c: {cpu: x86-64-v3}}");
  const Result named = run();
  EXPECT_THAT(named.found("run", "setting"), ElementsAre("a", "b")) << named;
  EXPECT_EQ(named.found("run", "function"), Strings(2, "twice"));
  EXPECT_EQ(named.found("run", "line"), Strings(2, "3"));
  EXPECT_EQ(named.found("run", "fault"), Strings(2, "program"));

  suite(std::string(quick) + "settings: auto\ngolden_dir: golden");
  const Result chosen = run(std::string("--update ") + with_models);
  EXPECT_EQ(chosen.status, 0) << chosen;
  EXPECT_THAT(chosen.at("/notices"), HasSubstr("left out sandybridge: it needs a newer processor"));
}

TEST_F(Models, AGoldenFileIsOnlyHeldAgainstThoseThatItHasSeen) {
  compile_dispatcher("return n;");
  suite(std::string(quick) + "settings: auto\ngolden_dir: golden", "golden: cost");
  const std::string both = "--setting baseline --setting x86-64";
  EXPECT_EQ(run("--update --setting baseline").status, 0);
  const Result before = run("--strict " + both);
  EXPECT_EQ(before.status, 0) << before;
  EXPECT_THAT(before.at("/notices"), HasSubstr("has nothing recorded for x86-64"));

  EXPECT_EQ(run("--update " + both).status, 0);
  compile_dispatcher("sink++; return n;");
  EXPECT_THAT(run(both).found("golden", "function"), ElementsAre("count_plain"));
}

TEST_F(Models, DispatchesAllowsAnotherPathButNoOtherOutput) {
  const std::string settings =
      std::string(quick) + "settings: {a: {env: {WAY: a}}, b: {env: {WAY: b}}}";
  const auto with_other_way = [&](const std::string& result) {
    compile("prog",
            "OUTLINE int other(void) { sink++; return " + result +
                "; }\nint main(void) { printf(\"%d\", *getenv(\"WAY\") == 'a' ? 1 : other()); }");
  };
  with_other_way("1");
  suite(settings);
  EXPECT_THAT(run().found("cpu-invariance", "advice"),
              ElementsAre(HasSubstr("`dispatches: true`")));
  suite(settings, "dispatches: true");
  EXPECT_EQ(run().status, 0);
  with_other_way("2");
  EXPECT_THAT(run().found("cpu-invariance", "function"), ElementsAre("other"));
}

TEST_F(Models, WhereTracingIsForbiddenWhatNeedsItSaysSoAndTheRestWorks) {
  must("gcc " + shell_words({SAMEGRIND_SOURCE_DIR "/tests/support/without_tracing.c"}) +
       " -o deny");
  const auto denied = [&](const std::string& arguments) {
    return shell("./deny samegrind " + arguments);
  };
  EXPECT_THAT(denied("doctor").out, HasSubstr("tracing is forbidden here"));

  compile_dispatcher("return n - 1;");
  suite(old_and_new);
  const Result named = denied("run");
  EXPECT_EQ(named.status, 3);
  EXPECT_THAT(
      named.err,
      HasSubstr("needs `cpu: x86-64-v2`, which is not available here: tracing is forbidden here"));
  suite(std::string(quick) + "settings: auto");
  EXPECT_THAT(
      denied(std::string("run ") + with_models).out,
      AllOf(
          HasSubstr(
              "`auto` left out x86-64-v3, sandybridge, x86-64-v2 and x86-64: tracing is forbidden"),
          HasSubstr("PASS")));

  // The preloaded library stands in, with the same values.
  compile("prog",
          "int main(void) { long r = 0; free(malloc(9)); getrandom(&r, 8, 0); printf(\"%ld %ld "
          "%d\", r, time(0), getpid()); }");
  suite(std::string(quick) + "pin: [getrandom, time, pid]");
  EXPECT_THAT(denied("run --out without").out,
              AllOf(HasSubstr("`pin` reaches only calls of libc"), HasSubstr("PASS")));
  EXPECT_EQ(run().status, 0);
  EXPECT_EQ(read("without/runs/prog/baseline/0/stdout"),
            read("samegrind-out/runs/prog/baseline/0/stdout"));
  EXPECT_THAT(denied("hunt --vary pid=1 -- ./prog").out, HasSubstr("PROVED pid"));
  suite("pin: all");
  EXPECT_EQ(denied("run").status, 3);
}

TEST_F(Models, AProfilerWhoseCpuidRoutineIsNotFoundHasNone) {
  // The same instructions, of which one is encoded in another way.
  must(
      R"sh(tool=$(valgrind -d --tool=callgrind --version 2>&1 | grep -o '/[^ ]*callgrind-amd64-linux' | sed -n 1p)
cp -rs "$(dirname "$tool")" lib; rm lib/callgrind-amd64-linux
perl -0777 -pe 's/\x89\xf1\x48\x89\xd6\x0f\xa2/\x89\xf1\x48\x8b\xf2\x0f\xa2/' "$tool" >lib/callgrind-amd64-linux
printf '#!/bin/sh\nVALGRIND_LIB=%s/lib exec %s "$@"\n' "$PWD" "$(command -v valgrind)" >other; chmod +x other lib/callgrind-amd64-linux)sh");
  compile_dispatcher("return n;");
  suite(old_and_new);
  const Result result = run("--valgrind ./other");
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, HasSubstr("found 0 times"));
  EXPECT_EQ(run("--valgrind ./other --setting new").status, 0);
}

TEST_F(Models, AStrippedLibrarysPathsAreToldApartAndCpuinfoGetsANote) {
  write("sum.c", R"(#include <cpuid.h>
static volatile int sink;
static void wide(void) { for (int i = 0; i < 99; ++i) sink++; }
static void plain(void) { for (int i = 0; i < 999; ++i) sink--; }
static void (*volatile chosen)(void);
__attribute__((noinline)) static void dispatch(void) { chosen(); }
void sum(void) { unsigned a, b, c, d; __get_cpuid(1, &a, &b, &c, &d); chosen = c & bit_AVX ? wide : plain; dispatch(); sink++; })");
  must("gcc -O2 -s -shared -fPIC sum.c -o libsum.so");
  compile("prog",
          "void sum(void);\nint main(void) { sum(); sink = fopen(\"/proc/cpuinfo\", \"r\") != 0; }",
          "gcc -O1 -Wl,--no-as-needed ./libsum.so");
  suite(old_and_new);
  EXPECT_THAT(run().at("/notices"),
              AllOf(HasSubstr("libsum.so took 2 paths"), HasSubstr("it reads /proc/cpuinfo")));
}

TEST_F(Models, AutoSeesAQueryInAFunctionWhoseNameLooksLikeGlibcs) {
  write(
      "prog.c",
      "#include <cpuid.h>\nint main(void) { unsigned r; return !__get_cpuid(1, &r, &r, &r, &r); }");
  must("gcc prog.c -o prog");
  suite(std::string(quick) + "settings: auto");
  EXPECT_EQ(run("--setting baseline --setting 'sandy*'").count("/runs"), 2);
}

}  // namespace
}  // namespace samegrind
