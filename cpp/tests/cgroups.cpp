#include "runtime/cgroups.hpp"

#include <filesystem>
#include <fstream>
#include <random>

#include "check.hpp"

using namespace rankfold;

namespace {

// A folder that stands for the system's files.
struct FakeSystem {
  std::string root = "cgroups-" + std::to_string(std::random_device()());
  Cgroups groups{root + "/membership", root + "/mount"};

  void write(const std::string& name, const char* text) const {
    const std::filesystem::path path = root + "/" + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  }
  ~FakeSystem() { std::filesystem::remove_all(root); }
};

}  // namespace

TEST(an_enclosing_cgroup_of_version_2_sets_the_limits) {
  const FakeSystem system;
  CHECK(std::isinf(system.groups.memory_bytes()) && std::isinf(system.groups.cpus()));
  system.write("membership", "0::/jobs/seven/step\n");
  system.write("mount/jobs/seven/step/memory.max", "max\n");
  system.write("mount/jobs/seven/step/cpu.max", "max 100000\n");
  system.write("mount/jobs/seven/memory.max", "3000\n");
  system.write("mount/jobs/memory.max", "9000\n");
  system.write("mount/jobs/cpu.max", "150000 100000\n");
  system.write("mount/jobs/eight/memory.max", "5\n");
  CHECK(system.groups.memory_bytes() == 3000 && system.groups.cpus() == 1.5);
}

TEST(an_enclosing_cgroup_of_version_1_sets_the_limits) {
  const FakeSystem system;
  system.write("membership", "5:cpuset:/other\n4:memory:/not/mounted\n1:cpu,cpuacct:/a/b\n0::/\n");
  system.write("mount/memory/memory.limit_in_bytes", "4096\n");
  system.write("mount/cpu/a/b/cpu.cfs_quota_us", "-1\n");
  system.write("mount/cpu/a/b/cpu.cfs_period_us", "100\n");
  system.write("mount/cpu/a/cpu.cfs_quota_us", "300\n");
  system.write("mount/cpu/a/cpu.cfs_period_us", "100\n");
  CHECK(system.groups.memory_bytes() == 4096 && system.groups.cpus() == 3);
}
