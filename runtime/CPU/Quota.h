// The CPU quota that control groups put on this process.
#ifndef HEDDLE_RUNTIME_CPU_QUOTA_H
#define HEDDLE_RUNTIME_CPU_QUOTA_H

namespace heddle::rt {

/// The tightest quota on the process's group and its ancestors, in version 1 or
/// 2, as the nearest whole number of processors from 1 up; UINT_MAX if none.
unsigned readCpuQuota(const char *Membership = "/proc/self/cgroup",
                      const char *Mount = "/sys/fs/cgroup");

} // namespace heddle::rt

#endif
