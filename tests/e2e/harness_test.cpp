#include <fmt/format.h>

#include <cstdlib>

#include "support/sandbox.h"

// `cases`, with the real harnesses.
namespace samegrind {

namespace {

/// In each story, the small case has its loop on line 7.
constexpr const char* cpp_workload = R"(#include <string>
#include <vector>
volatile long sink;
__attribute__((noinline)) void work(int n) { for (int i = 0; i < n; ++i) sink = sink + 1; }
struct Costly { Costly() { work(2000000); } ~Costly() { work(2000000); } };
__attribute__((noinline)) void small() {
  for (int i = 0; i < 1000; ++i) sink = sink + 1;
}
)";

constexpr const char* rust_workload = R"(#[inline(never)]
pub fn work(n: u64) { let mut i = 0; while i < n { i = unsafe { std::ptr::read_volatile(&i) } + 1; } }

#[inline(never)]
pub fn small() {
    let mut i = 0u64;
    while i < 1000 { i = i.wrapping_add(1); }
}
)";

constexpr const char* benchmarks = R"(#include <benchmark/benchmark.h>
static void BM_small(benchmark::State& state) { Costly costly; for (auto _ : state) small(); }
static void BM_large(benchmark::State& state) { for (auto _ : state) work(state.range(0)); }
static void BM_paused(benchmark::State& state) {
  for (auto _ : state) { state.PauseTiming(); work(100000); state.ResumeTiming(); work(10); }
}
BENCHMARK(BM_small);
BENCHMARK(BM_large)->Arg(500000)->MinTime(0.01)->Repetitions(2);
BENCHMARK(BM_paused)->Name("paused<int*>")->Iterations(3);
BENCHMARK_MAIN();
)";

constexpr const char* catch_tests = R"(#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/benchmark/catch_benchmark.hpp>
#include <catch2/catch_template_test_macros.hpp>
#else
#define CATCH_CONFIG_ENABLE_BENCHMARKING
#include <catch2/catch.hpp>
#include <map>
#endif
// More tests.
TEST_CASE_METHOD(Costly, "small, with [a] fixture") { small(); }
TEST_CASE("large*") { SECTION("a") { work(250000); } SECTION("b") { work(250000); } }
TEST_CASE("large* or not", "[tag]") { work(10); }
TEST_CASE("LARGE* or not") { work(1); }
TEST_CASE("hidden", "[.]") { FAIL(); }
TEMPLATE_TEST_CASE("typed", "", int) { work(sizeof(TestType)); }
struct Methods : Costly { virtual void run() { SECTION("a") { work(1000); } SECTION("b") {} } };
METHOD_AS_TEST_CASE(Methods::run, "method")
TEST_CASE("exclude:me") { work(2); }
TEST_CASE("- two\n\nlines") { work(3); }
TEST_CASE("timed <&>") {
  BENCHMARK("plain") { work(100); };
  BENCHMARK_ADVANCED("with set-up")(Catch::Benchmark::Chronometer meter) { work(9000); meter.measure([] { work(10); }); };
}
)";

class Harnesses : public Sandbox {
 protected:
  static std::string newer_harnesses() {
    const char* folder = std::getenv("SAMEGRIND_NEW_HARNESSES");
    if (folder == nullptr || !is_folder(folder)) return "";
    return fmt::format("-I{0}/include -L{0}/lib -Wl,-rpath,{0}/lib ", folder);
  }

  void build_cpp(const std::string& tests, const std::string& libraries) {
    source = "prog.cpp";
    write(source, cpp_workload + tests);
    build = "g++ -std=c++17 -O2 -gdwarf-4 prog.cpp -o prog -pthread " + libraries;
    must(build);
  }

  /// By name.
  static std::map<std::string, uint64_t> counts_in(const Result& result) {
    std::map<std::string, uint64_t> counts;
    for (size_t i = 0; i < result.count("/measurements"); ++i) {
      const std::string at = fmt::format("/measurements/{}/", i);
      counts[result.at(at + "name")] =
          parse_number(result.at(at + "metrics/instructions")).value_or(0);
    }
    return counts;
  }

  /// The small case becomes a fifth slower, and `edit` may add tests meanwhile. Returns the counts
  /// from before.
  std::map<std::string, uint64_t> tell_story(const std::string& small,
                                             const std::string& edit = "") {
    suite("checks: {profiler: off}", "cases: " + cases);
    const Result before = run("--out before");
    EXPECT_EQ(before.status, 0) << before;

    std::map<std::string, uint64_t> counts = counts_in(before);
    EXPECT_THAT(counts[small], AllOf(testing::Gt(4000), testing::Lt(12000))) << before;

    must(fmt::format("sed -i -e '7s/1000/1200/' -e '{}' {}; {}", edit, source, build));
    const Result after = run("--repeats 1 --baseline before");
    EXPECT_THAT(after.errors(), ElementsAre("regression")) << after;
    for (size_t i = 0; i < after.count("/findings"); ++i) {
      const std::string at = fmt::format("/findings/{}/", i);
      if (after.at(at + "level") != "error") continue;
      EXPECT_EQ(after.at(at + "measurement"), small);
      EXPECT_EQ(after.at(at + "file") + ":" + after.at(at + "line"), source + ":7") << after;
      EXPECT_THAT(after.at(at + "details"), Not(HasSubstr("also changed")));
    }
    std::map<std::string, uint64_t> later = counts_in(after);
    for (const auto& [name, count] : counts) {
      // A death test names a file at random, and a panic prints its thread's id.
      const double noise = name == "PlainDeathTest.Child" || name == "panics" ? 0.01 : 0;
      if (name != small)
        EXPECT_NEAR(later[name], count, noise * static_cast<double>(count)) << name;
    }
    return counts;
  }

  void benchmark_story(const std::string& flags) {
    build_cpp(benchmarks, flags + "-lbenchmark");
    auto counts = tell_story("BM_small");
    EXPECT_EQ(counts.size(), 3);
    EXPECT_THAT(counts["BM_large/500000/min_time:0.010/repeats:2"],
                AllOf(testing::Gt(2'000'000), testing::Lt(4'000'000)));
    EXPECT_THAT(counts["paused<int*>/iterations:3"], AllOf(testing::Gt(120), testing::Lt(400)));
  }

  void catch_story(const std::string& libraries) {
    build_cpp(catch_tests, libraries);
    auto counts =
        tell_story("small, with [a] fixture", R"(s|// More tests.|TEST_CASE("new") { work(1); }|)");
    EXPECT_EQ(counts.size(), 10);
    EXPECT_THAT(counts["timed <&>/plain"], AllOf(testing::Gt(400), testing::Lt(800)));
    EXPECT_THAT(counts["timed <&>/with set-up"], AllOf(testing::Gt(40), testing::Lt(150)));
    EXPECT_THAT(counts["method"], AllOf(testing::Gt(4000), testing::Lt(200'000)));
    EXPECT_THAT(counts["exclude:me"], AllOf(testing::Gt(0), testing::Lt(100)));
    EXPECT_THAT(counts["- two\\x0a\\x0alines"], AllOf(testing::Gt(0), testing::Lt(100)));
    EXPECT_GT(counts["large*"], 2'000'000);
    EXPECT_THAT(counts["large* or not + LARGE* or not"], AllOf(testing::Gt(50), testing::Lt(150)));
    EXPECT_LT(counts["typed - int"], 100);
    suite("", "cases: catch2");
    must(R"(sed -i 's|./prog|./prog, "[tag]", --durations, "yes"|' samegrind.yaml)");
    EXPECT_THAT(counts_in(run("--repeats 1")),
                ElementsAre(testing::Key("large* or not + LARGE* or not")));
  }

  std::string cases = "auto";
  std::string source;
  std::string build;
};

TEST_F(Harnesses, GoogleTest) {
  build_cpp(R"(#include <gtest/gtest.h>
struct Fixture : testing::Test { Costly costly; std::vector<std::string> texts{20, std::string(50, 'x')}; void SetUp() override { work(100000); } };
struct Param : testing::TestWithParam<std::string> {};
// More tests.
TEST_F(Fixture, Small) { small(); }
TEST_F(Fixture, Heap) { for (size_t i = 1; i < 20; ++i) texts[i] += std::string(i * 9, 'y'); texts = {}; }
TEST(Plain, Large) { work(500000); }
TEST(Plain, DISABLED_Never) { FAIL(); }
TEST(PlainDeathTest, Child) { EXPECT_EXIT({ work(100000); _exit(3); }, testing::ExitedWithCode(3), ""); }
TEST_P(Param, Size) { work(GetParam().size()); }
INSTANTIATE_TEST_SUITE_P(Two, Param, testing::Values("a", "b  # c"));
template <class T> struct Typed : testing::Test {};
TYPED_TEST_SUITE(Typed, int);
TYPED_TEST(Typed, Size) { work(sizeof(TypeParam)); }
)",
            "-lgtest_main -lgtest");
  auto counts = tell_story(
      "Fixture.Small",
      R"(s|// More tests.|INSTANTIATE_TEST_SUITE_P(AnotherNameOfSomeLength, Param, testing::Values(std::string(333, 97)));|)");
  using testing::Key;
  EXPECT_THAT(counts, ElementsAre(Key("Fixture.Heap"), Key("Fixture.Small"), Key("Plain.Large"),
                                  Key("PlainDeathTest.Child"), Key("Two/Param.Size/0"),
                                  Key("Two/Param.Size/1"), Key("Typed/0.Size")));
  EXPECT_THAT(counts["PlainDeathTest.Child"], AllOf(testing::Gt(400'000), testing::Lt(1'000'000)));
  EXPECT_LT(counts["Typed/0.Size"], 100);
}

TEST_F(Harnesses, GoogleBenchmark) { benchmark_story(""); }

TEST_F(Harnesses, GoogleBenchmarkThatCountsIterations) {
  if (newer_harnesses().empty()) GTEST_SKIP() << "scripts/test installs it with micromamba";
  benchmark_story(newer_harnesses());
}

TEST_F(Harnesses, Catch2) {
  if (!is_file("/usr/include/catch2/catch.hpp")) return catch_story("-lCatch2Main -lCatch2");
  // The library that comes with version 2 has no benchmarks.
  must(
      "echo '#include <catch2/catch.hpp>' | g++ -DCATCH_CONFIG_MAIN "
      "-DCATCH_CONFIG_ENABLE_BENCHMARKING -xc++ -c - -o main.o");
  catch_story("main.o");
}

TEST_F(Harnesses, Catch2OfVersion3) {
  if (newer_harnesses().empty()) GTEST_SKIP() << "scripts/test installs it with micromamba";
  catch_story(newer_harnesses() + "-lCatch2Main -lCatch2");

  write("skips.cpp", R"(#include <catch2/catch_test_macros.hpp>
TEST_CASE("part") { SECTION("a") { CHECK(true); } SECTION("b") { SKIP(); } }
TEST_CASE("all") { SKIP(); }
)");
  must("g++ skips.cpp -o prog -gdwarf-4 " + newer_harnesses() + "-lCatch2Main -lCatch2");
  suite("checks: {profiler: off}", "cases: catch2");
  const Result skips = run("--repeats 1");
  EXPECT_THAT(counts_in(skips), ElementsAre(testing::Key("part"))) << skips;
  EXPECT_THAT(skips.at("/notices"), HasSubstr("skipped, and so not judged: all"));
  EXPECT_EQ(skips.status, 0);
}

TEST_F(Harnesses, Doctest) {
  must(
      "echo '#include <doctest/doctest.h>' | g++ -DDOCTEST_CONFIG_IMPLEMENT_WITH_MAIN -xc++ -c - "
      "-o main.o");
  build_cpp(R"(#include <doctest/doctest.h>
// More tests.
TEST_CASE("two\nlines") { work(3); }
TEST_CASE_FIXTURE(Costly, "small, with * in it") { small(); }
TEST_CASE("large") { SUBCASE("a") { work(250000); } SUBCASE("b") { work(250000); } }
TEST_SUITE("other") { TEST_CASE("large") { work(10); } }
TEST_CASE("skipped" * doctest::skip()) { FAIL("no"); }
TEST_CASE_TEMPLATE("typed", T, int) { work(sizeof(T)); }
)",
            "main.o");
  auto counts =
      tell_story("small, with * in it", R"(s|// More tests.|TEST_CASE("new") { work(1); }|)");
  EXPECT_EQ(counts.size(), 5);
  EXPECT_GT(counts["large"], 2'000'000);
  EXPECT_LT(counts["large (2)"], 100);
  EXPECT_LT(counts["typed<int>"], 100);
  must("sed -i 's|./prog|./prog, --out=report, -q, --first=2, -l=2|' samegrind.yaml");
  EXPECT_THAT(counts_in(run("--repeats 1")),
              ElementsAre(std::pair("two\\x0alines", counts["two\\x0alines"])));
  EXPECT_FALSE(exists("report"));
}

TEST_F(Harnesses, BoostTest) {
  build_cpp(R"(#define BOOST_TEST_DYN_LINK
#define BOOST_TEST_MODULE all
#include <boost/test/unit_test.hpp>
#include <tuple>
namespace unit = boost::unit_test;
// More tests.
BOOST_AUTO_TEST_SUITE(outer)
BOOST_FIXTURE_TEST_CASE(tiny, Costly) { small(); }
BOOST_AUTO_TEST_CASE(large, *unit::label("slow") * unit::description("a * b")) { work(500000); BOOST_TEST(sink > 0); }
BOOST_AUTO_TEST_CASE(later, *unit::depends_on("outer/large")) { work(1); }
BOOST_AUTO_TEST_SUITE_END()
BOOST_AUTO_TEST_CASE(off, *unit::disabled()) { BOOST_FAIL("no"); }
BOOST_AUTO_TEST_CASE(skips, *unit::precondition([](unit::test_unit_id) { return false; })) {}
BOOST_AUTO_TEST_CASE_TEMPLATE(typed, T, std::tuple<int>) { work(sizeof(T)); }
)",
            "-lboost_unit_test_framework");
  auto counts = tell_story("outer/tiny", "s|// More tests.|BOOST_AUTO_TEST_CASE(added) {}|");
  EXPECT_THAT(counts, ElementsAre(testing::Key("outer/large"), testing::Key("outer/later"),
                                  testing::Key("outer/tiny"), testing::Key("typed<int>")));
  EXPECT_GT(counts["outer/large"], 2'000'000);
  EXPECT_LT(counts["outer/later"], 5000);
  must("sed -i 's|./prog|./prog, -t, \"@slow\", --log_level=nothing|' samegrind.yaml");
  EXPECT_THAT(counts_in(run("--repeats 1")), ElementsAre(testing::Key("outer/large")));
}

TEST_F(Harnesses, Cmocka) {
  build_cpp(R"(#include <setjmp.h>
#include <stdarg.h>
extern "C" {
#include <cmocka.h>
}
static int costly(void**) { work(2000000); return 0; }
static void tiny(void**) { small(); }
static void sized(void** state) { work(*static_cast<int*>(*state)); }
static void skips(void**) { skip(); }
static void later(void**) { assert_true(sink > 3000000); }
int main(int count, char**) {
  int few = 1, many = 500000;
  const CMUnitTest first[] = {/* More tests. */ cmocka_unit_test_setup(tiny, costly), cmocka_unit_test_prestate(sized, &few)};
  const CMUnitTest second[] = {cmocka_unit_test_prestate(sized, &many), cmocka_unit_test(later), cmocka_unit_test(skips)};
  return count - 1 + cmocka_run_group_tests(first, costly, NULL) + cmocka_run_group_tests(second, NULL, NULL);
}
)",
            "-lcmocka");
  auto counts = tell_story("tiny", R"(s|/\* More tests. \*/|{"added", tiny},|)");
  EXPECT_EQ(counts.size(), 4);
  EXPECT_THAT(counts["later"], AllOf(testing::Gt(0), testing::Lt(100)));
  EXPECT_LT(counts["sized"], 100);
  EXPECT_GT(counts["sized (2)"], 2'000'000);
}

// No distribution packages Unity. This stands in for it, with its names and its ways of calling a
// test.
TEST_F(Harnesses, Unity) {
  write("unity.c", R"(#include <stdio.h>
void set_up(void);
void UnityBegin(const char* file) {}
void UnityDefaultTestRun(void (*test)(void), const char* name, int line) { set_up(); test(); puts(name); }
void run_test(void (*test)(void), const char* name, long line) { set_up(); test(); puts(name); }
)");
  must("gcc -c unity.c");
  build_cpp(R"(extern "C" {
void UnityBegin(const char*), UnityDefaultTestRun(void (*)(), const char*, int), run_test(void (*)(), const char*, long);
void set_up() { work(2000000); }
}
static bool has_run;
int main() {
  UnityBegin(__FILE__);
  // More tests.
  UnityDefaultTestRun([] { has_run = true; work(500000); }, "large", __LINE__);
  run_test([] { has_run ? work(500000) : small(); }, "generated", __LINE__);
}
)",
            "unity.o");
  auto counts = tell_story("generated", R"(s|// More tests.|run_test([] {}, "added", 1);|)");
  EXPECT_EQ(counts.size(), 2);
  EXPECT_GT(counts["large"], 2'000'000);
}

TEST_F(Harnesses, OneThatTheSuiteDeclares) {
  build_cpp(R"(#include <cstdio>
__attribute__((noinline)) void check_tiny() { small(); }
__attribute__((noinline)) void check_large() { work(500000); }
int main(int count, char** words) {
  if (words[1] == std::string("--list")) return std::puts("tiny\r\n\nlarge") < 0;
  Costly costly;
  words[count - 1] == std::string("--only=tiny") ? check_tiny() : check_large();
}
)",
            "");
  cases = R"({list: --list, run: ["--only={case}"], body: "check_{case}"})";
  auto counts = tell_story("tiny");
  EXPECT_EQ(counts.size(), 2);
  EXPECT_THAT(counts["large"], AllOf(testing::Gt(2'000'000), testing::Lt(4'000'000)));

  suite("", R"(cases: {list: --list, run: ["--only={case}"]})");
  EXPECT_GT(counts_in(run("--repeats 1"))["tiny"], 16'000'000);
  suite("", R"(cases: {list: --list, run: ["--only={case}"], body: other})");
  EXPECT_THAT(run("--repeats 1").found("run", "message"),
              testing::Each(HasSubstr("body was not seen to run")));
  suite("", "cases: {list: --list, run: --only}");
  EXPECT_THAT(run().err, HasSubstr(R"(run must have "{case}")"));
}

TEST_F(Harnesses, Libtest) {
  source = "prog.rs";
  write(source, std::string(rust_workload) + R"(// More tests.
#[test] fn case() { small() }
#[test] fn case_large() { work(200000) }
#[test] #[ignore] fn ignored() { panic!() }
#[test] #[should_panic] fn panics() { panic!() }
)");
  build = "rustc -g --test prog.rs";
  must(build);
  EXPECT_EQ(tell_story("case", "s|// More tests.|#[test] fn added() {}|").size(), 3);
  suite("", "cases: libtest");
  must("sed -i 's|./prog|./prog, case, --skip, large, --test-threads, 1|' samegrind.yaml");
  EXPECT_THAT(counts_in(run("--repeats 1")), ElementsAre(testing::Key("case")));
}

TEST_F(Harnesses, Criterion) {
  write(".cargo/config.toml",
        "[source.crates-io]\nreplace-with = 'system'\n[source.system]\ndirectory = "
        "'/usr/share/cargo/registry'\n");
  write("Cargo.toml", R"([package]
name = "prog"
version = "0.1.0"
edition = "2021"
[dependencies]
criterion = { version = "*", default-features = false }
[profile.dev]
incremental = false
[profile.dev.package."*"]
debug = false
debug-assertions = false
overflow-checks = false
)");
  source = "src/main.rs";
  write(source, std::string(rust_workload) + R"rs(fn all(c: &mut criterion::Criterion) {
    c.bench_function("small (x)", |b| b.iter_batched(|| work(200000), |_| small(), criterion::BatchSize::SmallInput));
    c.benchmark_group("group").bench_function("large", |b| { work(1000); b.iter(|| work(100000)) });
    let long = "x".repeat(100);
    for (id, n) in [("twice", 10), ("twice", 10000), (&format!("{long}a"), 10), (&format!("{long}b"), 10000)] {
        c.bench_function(id, |b| b.iter(|| work(n)));
    }
}
criterion::criterion_group!(benches, all);
criterion::criterion_main!(benches);
)rs");
  build =
      "CARGO_HOME=$PWD/home PATH=/usr/bin:/bin cargo build --offline --quiet; cp target/debug/prog "
      ".";
  must(build);
  auto counts = tell_story("small (x)");
  EXPECT_EQ(counts.size(), 6);
  EXPECT_GT(counts["group/large"], 1'000'000);
  for (const std::string& title : {std::string("twice"), std::string(100, 'x') + "..."}) {
    EXPECT_THAT(counts[title], AllOf(testing::Gt(100), testing::Lt(2000))) << title;
    EXPECT_GT(counts[title + " #2"], 100'000) << title;
  }
}

}  // namespace

}  // namespace samegrind
