// The limits that Linux's control groups put on this process.
#pragma once

#include <string>

namespace rankfold {

// A group is bound by its own limits and by those of every group above it, in version 1 and in
// version 2. A limit is infinite where there is none.
struct Cgroups {
  std::string membership = "/proc/self/cgroup";
  std::string mount = "/sys/fs/cgroup";

  double memory_bytes() const;
  double cpus() const;
};

}  // namespace rankfold
