#include "support/sandbox.h"

namespace samegrind {
namespace {

class Compare : public Sandbox {
 protected:
  void SetUp() override {
    compile("prog", "int main(void) { puts(getenv(\"LD_PRELOAD\")); }");
    suite("settings: {s: {}}");
  }

  [[nodiscard]] Result compare(const std::string& base, const std::string& head,
                               const std::string& more = "--no-timing") const {
    return shell("samegrind compare --format json --base " + base + " --head " + head + " " + more);
  }

  /// The path of a profiler with this fault.
  [[nodiscard]] std::string profiler(const std::string& fault) const {
    must("cp " + split(profiler_with(fault), " ").at(1) + " " + fault);
    return "./" + fault;
  }
};

TEST_F(Compare, OneBuildAgainstItselfShowsNoDifferenceWhereverItLies) {
  must(R"sh(from=$(valgrind -q --tool=none ./prog | grep -o '/[^:]*vgpreload_core')
mkdir -p a/much/longer/path; cp "${from%/*}"/{callgrind-*,vgpreload_core*,default.supp} a/much/longer/path
printf '#!/bin/sh\nVALGRIND_LIB=${VALGRIND_LIB:-%s} exec valgrind "$@"\n' "$PWD/a/much/longer/path" >there
printf '#!/bin/sh\nexec valgrind "$@"\n' >here; chmod +x here there)sh");
  const Result moved = compare("./here", "./there", "--no-timing --strict");
  EXPECT_EQ(moved.at("/output"), "identical") << moved;
  const Result result = compare("valgrind", "valgrind", "--rounds 2 --strict");
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.at("/split_functions/base"), result.at("/split_functions/head"));
  EXPECT_EQ(result.at("/time/rounds"), "2");
  EXPECT_EQ(result.count("/notices"), 1);
  EXPECT_THAT(result.at("/shared_tool"), HasSubstr("/callgrind-"));
}

TEST_F(Compare, CountsSplitsBeforeAndAfter) {
  const std::string split = profiler("split");
  const std::string sound = profiler("sound");
  const Result mended = compare(split, sound);
  EXPECT_EQ(mended.status, 0);
  EXPECT_EQ(mended.at("/output"), "equal-content");
  EXPECT_EQ(mended.at("/split_functions"), R"({"base":2,"head":0})");
  EXPECT_EQ(compare(sound, split).status, 1);
  EXPECT_THAT(compare(sound, profiler("totals")).errors(), testing::Contains("format"));
}

TEST_F(Compare, ShowsADifferenceButDoesNotBlameTheProfilerForAFlake) {
  must(R"sh(printf '#!/bin/sh\nexec valgrind --skip-plt=no "$@"\n' >other; chmod +x other)sh");
  const Result result = compare("valgrind", "./other");
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.at("/cells/0/output"), "different");
  EXPECT_THAT(result.at("/cells/0/details"), HasSubstr("main"));
  EXPECT_THAT(result.at("/notices"), HasSubstr("not exact"));
  compile("prog", "int main(void) { printf(\"%d\", getpid()); }");
  const Result flaky = compare("valgrind", "valgrind", "--no-timing --repeats 1");
  EXPECT_EQ(flaky.at("/output"), "unstable");
  EXPECT_EQ(flaky.status, 3);
}

}  // namespace
}  // namespace samegrind
