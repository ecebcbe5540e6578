// configs/matrix.yaml and its golden files.
#include <fmt/format.h>

#include "base/escape.h"
#include "support/sandbox.h"

namespace samegrind {
namespace {

class StandardMatrix : public Sandbox {
 protected:
  /// A checkout in another folder.
  void SetUp() override {
    must(fmt::format(
        "cp -r {0}/configs {0}/golden {0}/tests/programs .; mkdir build; cp -r {1}/programs build",
        shell_words({SAMEGRIND_SOURCE_DIR}), shell_words({SAMEGRIND_BUILD_DIR})));
  }
};

TEST_F(StandardMatrix, Passes) {
  const Result result = run("configs/matrix.yaml");
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.count("/runs"), 80);
  EXPECT_THAT(result.found("golden", "message"), IsEmpty());
  EXPECT_THAT(result.at("/notices"), Not(HasSubstr("orphaned")));
}

TEST_F(StandardMatrix, HoldsForGccAndClangWithAndWithoutFortification) {
  for (const char* compiler : {"gcc -D_FORTIFY_SOURCE=2", "clang"}) {
    must(fmt::format(R"(for name in inline-crossfile inline-samefile strings threads; do
  {} -O2 -gdwarf-4 -fno-optimize-sibling-calls programs/${{name/-/_}}.c -o build/programs/$name -lm -pthread
done)",
                     compiler));
    const Result result = run("configs/matrix.yaml --setting baseline --repeats 1");
    EXPECT_EQ(result.status, 0) << compiler << result;
    EXPECT_THAT(result.found("golden", "message"), IsEmpty()) << compiler;
  }
}

TEST_F(StandardMatrix, TheReportIsTheSameAtAnyNumberOfJobs) {
  const std::string arguments =
      "configs/matrix.yaml --program 'inline-s*' --program strings --setting 'no-sse*' --setting "
      "baseline";
  const Result serial = run(arguments + " -j 1");
  EXPECT_EQ(serial.count("/runs"), 12);
  EXPECT_EQ(run(arguments + " -j 4 --out another/folder").out, serial.out);
}

}  // namespace
}  // namespace samegrind
