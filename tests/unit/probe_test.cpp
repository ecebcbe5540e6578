#include "engine/valgrind/probe.h"

#include "base/cpu_quota.h"
#include "engine/executor.h"
#include "suite/cpu_features.h"
#include "support/sandbox.h"

namespace samegrind {
namespace {

TEST(Probes, TheLoadersWayFindsWhatAProgramUnderTheProfilerDoes) {
  std::vector<Setting> settings = candidate_settings();
  if (settings.empty()) GTEST_SKIP() << "no hwcaps on this architecture";
  settings.push_back({"baseline"});
  settings.push_back({"several", {"-XSAVE", "-ERMS", "-SSE4_2"}});
  ProcessExecutor executor(2);
  const Profiler profiler = find_profiler("valgrind", executor);
  const std::vector<Probe> quick = probe_through_loader(profiler, settings, executor);
  const std::vector<Probe> whole = probe_under_profiler(profiler, settings, executor);
  ASSERT_EQ(quick.size(), settings.size());
  for (size_t i = 0; i < settings.size(); ++i) {
    EXPECT_TRUE(quick[i].selection.contains("memcpy") && quick[i].selection == whole[i].selection)
        << settings[i].name;
    EXPECT_EQ(quick[i].cpuid, whole[i].cpuid);
  }
}

using CpuQuota = Sandbox;

TEST_F(CpuQuota, IsTheLeastOfTheGroupAndItsAncestorsRoundedUp) {
  EXPECT_EQ(cpu_quota(path("")), std::nullopt);
  write("proc/self/cgroup", "0::/job/step\n");
  write("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  EXPECT_EQ(cpu_quota(path("")), std::nullopt);
  write("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
  write("sys/fs/cgroup/cpu.max", "800000 100000\n");
  EXPECT_EQ(cpu_quota(path("")), 3);
  write("proc/self/cgroup", "4:cpuset:/job\n3:cpu,cpuacct:/docker/1f\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cpu_quota(path("")), std::nullopt);
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(cpu_quota(path("")), 1);
}

}  // namespace
}  // namespace samegrind
