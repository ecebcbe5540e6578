#include "support/sandbox.h"
#include "tools/compare/comparison.h"

namespace samegrind {
namespace {

TEST(TimeRatio, DriftThatHitsBothSidesDoesNotWidenTheInterval) {
  const TimeRatio steady = time_ratio_of({{{1, 0.9}, {2, 1.8}, {4, 3.6}}});
  EXPECT_NEAR(steady.low, 0.9, 1e-9);
  EXPECT_NEAR(steady.high, 0.9, 1e-9);
}

TEST(TimeRatio, FollowsStudentsT) {
  // The logarithms are -ln 2, 0 and ln 2, whose deviation is ln 2; t for two degrees is 4.303.
  const TimeRatio noisy = time_ratio_of({{{2, 1}, {1, 1}, {1, 2}}});
  EXPECT_NEAR(noisy.ratio, 1, 1e-9);
  EXPECT_NEAR(noisy.high, 5.596, 1e-3);
  EXPECT_NEAR(noisy.low * noisy.high, 1, 1e-9);
}

}  // namespace
}  // namespace samegrind
