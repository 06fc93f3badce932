#include "Quota.h"

#include <gtest/gtest.h>

#include <climits>
#include <filesystem>
#include <fstream>
#include <unistd.h>

namespace heddle::rt {
namespace {

class Quotas : public testing::Test {
protected:
  ~Quotas() override { std::filesystem::remove_all(Root); }

  void write(const std::string &Name, const char *Text) {
    std::filesystem::create_directories((Root / Name).parent_path());
    std::ofstream(Root / Name) << Text;
  }
  unsigned quota() {
    return readCpuQuota((Root / "self").c_str(), Root.c_str());
  }

  std::filesystem::path Root =
      testing::TempDir() + "heddle-quota-" + std::to_string(getpid());
};

TEST_F(Quotas, AreAbsentWithoutFilesOrLimits) {
  EXPECT_EQ(quota(), UINT_MAX);
  write("self", "nonsense\n1:cpu:/\n0::/\n");
  write("cpu.max", "max 100000\n");
  write("cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(quota(), UINT_MAX);
}

TEST_F(Quotas, AreTheTightestAmongTheAncestors) {
  write("self", "0::/a/b/c\n");
  write("a/b/c/cpu.max", "800000 100000\n");
  write("a/cpu.max", "260000 100000\n");
  EXPECT_EQ(quota(), 3U);
  write("cpu.max", "10000 100000\n");
  EXPECT_EQ(quota(), 1U);
}

TEST_F(Quotas, ComeFromTheMountPointInAVersion1Container) {
  write("self", "5:cpuset:/other\n4:cpu,cpuacct:/docker/1234\n");
  write("cpu/other/cpu.cfs_quota_us", "1\n");
  write("cpu/other/cpu.cfs_period_us", "1\n");
  write("cpu/cpu.cfs_quota_us", "200000\n");
  write("cpu/cpu.cfs_period_us", "50000\n");
  EXPECT_EQ(quota(), 4U);
}

} // namespace
} // namespace heddle::rt
