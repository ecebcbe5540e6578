// What each metric counts, in real programs.
#include <fmt/format.h>

#include "support/sandbox.h"

namespace samegrind {

namespace {

class Counting : public Sandbox {
 protected:
  /// How much more `./prog` costs with an argument than without.
  [[nodiscard]] int64_t cost_of_argument(const std::string& metric) const {
    write("samegrind.yaml",
          fmt::format("repeats: 1\nsettings: {{a: {{}}}}\nchecks: {{profiler: off}}\nlimits: {{{}: "
                      "{{max: 999999999}}}}\n"
                      "programs: {{less: {{command: ./prog}}, more: {{command: ./prog x}}}}",
                      metric));
    const Result result = run();
    EXPECT_EQ(result.status, 0) << result;
    return std::stoll(result.at("/measurements/1/metrics/" + metric)) -
           std::stoll(result.at("/measurements/0/metrics/" + metric));
  }
};

TEST_F(Counting, EachRequestToTheHeapIsOneAllocation) {
  write("prog.cpp", R"(#include <cstdlib>
#include <cstring>
#include <new>
void* volatile kept;
int main(int argc, char** argv) {
  free(kept = malloc(1));
  for (int i = 0; i < 100 * (argc - 1); ++i) {
    kept = calloc(1, 8);
    free(kept = realloc(kept, 5000));
    free(kept = strdup(argv[0]));
    delete[] static_cast<char*>(kept = new (std::nothrow) char[9]);
    delete static_cast<int*>(kept = new int);
    free(kept = aligned_alloc(64, 64));
  }
})");
  for (const char* flags : {"", "-static", "-ljemalloc", "-lmimalloc"}) {
    must(fmt::format("g++ -O1 -gdwarf-4 prog.cpp -Wl,--no-as-needed {} -o prog", flags));
    EXPECT_EQ(cost_of_argument("allocations"), 600) << flags;
  }
  must("g++ -O1 prog.cpp -static -s -o prog");
  suite("repeats: 1\nlimits: {allocations: {max: 9}}");
  EXPECT_THAT(
      run().found("regression", "message"),
      ElementsAre(HasSubstr("cannot be counted, because prog has its allocator linked in")));
}

TEST_F(Counting, SoIsEachOfRust) {
  write("prog.rs", R"(fn main() {
  for i in 0..100 * (std::env::args_os().len() - 1) {
    let mut kept = vec![i];
    kept.reserve(99);
    unsafe { std::ptr::read_volatile(&kept.as_ptr()) };
  }
})");
  must("rustc -g prog.rs");
  // One more holds the argument itself.
  EXPECT_EQ(cost_of_argument("allocations"), 201);
}

TEST_F(Counting, ThreadsAndChildrenCountOnce) {
  compile(
      "prog",
      R"(OUTLINE void* ask(void* times) { for (long i = 0; i < (long)times; ++i) sink = getpgrp(); return 0; }
int main(int argc, char** argv) {
  void* times = (void*)(100L * (argc - 1));
  ask(times);
  if (fork() == 0) _exit(ask(times) != 0);
  wait(0);
})");
  EXPECT_EQ(cost_of_argument("system-calls"), 200);
  compile(
      "prog",
      R"(OUTLINE void* ask(void* times) { for (long i = 0; i < (long)times; ++i) sink = (long)malloc(1); return 0; }
int main(int argc, char** argv) { pthread_t other; pthread_create(&other, 0, ask, (void*)(100L * argc)); pthread_join(other, 0); })");
  EXPECT_EQ(cost_of_argument("allocations"), 100);
}

TEST_F(Counting, CyclesSeeTheCacheAndFollowNeitherTheFolderNorTheCaller) {
  const auto build = [&](int outer, int inner) {
    compile("prog", fmt::format(R"(int cells[512 * 512];
volatile long outer = {}, inner = {};
OUTLINE void walk(long a, long b) {{ for (long i = 0; i < 512; ++i)
  for (long k = 0; k < 512; ++k) sink += cells[i * a + k * b]; }}
int main(void) {{ walk(outer, inner); }})",
                                outer, inner));
  };
  build(512, 1);
  suite(
      "repeats: 1\ngolden_dir: g\nchecks: {profiler: off}\nlimits: {instructions: 0, cycles: 2%, "
      "l1-misses: 900%, Bcm: 2%}",
      "golden: total");
  const std::string metrics = run("--update --out before").at("/measurements/0/metrics");
  EXPECT_EQ(shell("mkdir a_much_longer_name; cp -r prog g samegrind.yaml a_much*; cd a_much*; "
                  "MORE=variables samegrind run --format json")
                .at("/measurements/0/metrics"),
            metrics);
  build(1, 512);
  const Result result = run("--baseline before");
  EXPECT_THAT(result.found("regression", "metric"), ElementsAre("cycles", "l1-misses"));
  EXPECT_THAT(result.found("regression", "line"), ElementsAre("4", "4"));
}

}  // namespace

}  // namespace samegrind
