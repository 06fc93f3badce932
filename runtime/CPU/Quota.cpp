#include "Quota.h"

#include "Support.h"

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <unistd.h>

namespace heddle::rt {

constexpr size_t MaxPath = 1024;

/// Leaves an empty string if the file cannot be read.
template <size_t Size>
static void readText(const char *Path, char (&To)[Size]) {
  ssize_t Length = 0;
  if (int File = open(Path, O_RDONLY | O_CLOEXEC); File >= 0) {
    Length = read(File, To, Size - 1);
    close(File);
  }
  To[std::max<ssize_t>(Length, 0)] = '\0';
}

/// The number in column 0 or 1 of a file, or 0.
static long readNumber(const char *Folder, const char *Name, int Column) {
  char Path[MaxPath];
  if (snprintf(Path, MaxPath, "%s/%s", Folder, Name) >= int{MaxPath})
    return 0;
  char Text[64];
  readText(Path, Text);
  const char *Field = Column == 0 ? Text : strchr(Text, ' ');
  return Field ? strtol(Field, nullptr, 10) : 0;
}

static unsigned quotaOfGroup(const char *Folder, bool Unified) {
  long Quota = readNumber(Folder, Unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
  if (Quota <= 0)
    return UINT_MAX;
  long Period = Unified ? readNumber(Folder, "cpu.max", 1)
                        : readNumber(Folder, "cpu.cfs_period_us", 0);
  if (Period <= 0)
    return UINT_MAX;
  return std::clamp<long>((Quota + (Period / 2)) / Period, 1, UINT_MAX);
}

/// A container may see its own group at the mount point, under none of the
/// names in its path, so folders that are missing are passed over.
static unsigned quotaOfLineage(const char *Mount, char *Group, bool Unified) {
  unsigned Tightest = UINT_MAX;
  for (;;) {
    char Folder[MaxPath];
    if (snprintf(Folder, MaxPath, "%s%s%s", Mount, Unified ? "" : "/cpu",
                 Group) < int{MaxPath})
      Tightest = std::min(Tightest, quotaOfGroup(Folder, Unified));
    char *Last = strrchr(Group, '/');
    if (!Last)
      return Tightest;
    *Last = '\0';
  }
}

static bool namesCpuController(char *List) {
  while (const char *Name = strsep(&List, ","))
    if (strcmp(Name, "cpu") == 0)
      return true;
  return false;
}

unsigned readCpuQuota(const char *Membership, const char *Mount) {
  KeepErrno Keep;
  char Text[4096];
  readText(Membership, Text);
  unsigned Tightest = UINT_MAX;
  char *Rest = Text;
  // Each line reads "number:controllers:group".
  while (char *Line = strsep(&Rest, "\n")) {
    strsep(&Line, ":");
    char *Controllers = strsep(&Line, ":");
    if (!Line)
      continue;
    bool Unified = *Controllers == '\0';
    if (Unified || namesCpuController(Controllers))
      Tightest = std::min(Tightest, quotaOfLineage(Mount, Line, Unified));
  }
  return Tightest;
}

} // namespace heddle::rt
