#include "TraceFile.h"

#include <algorithm>
#include <bit>
#include <cinttypes>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace heddle::rt::trace {
namespace {

constexpr int FormatVersion = 1;

/// Zeroed, and empty if there is no memory.
template <typename T> class Array : Pinned {
public:
  explicit Array(size_t Count)
      : Items(static_cast<T *>(calloc(Count + 1, sizeof(T)))) {}
  ~Array() { free(static_cast<void *>(Items)); }
  explicit operator bool() const { return Items; }
  T &operator[](size_t Index) const { return Items[Index]; }

private:
  T *Items;
};

struct TaskTotal {
  const char *Name;
  int64_t Runs;
  Cycles Time;
};

/// Where a region has its tasks in the table of all.
struct TaskRange {
  size_t First, Count;
};

class Writer {
public:
  Writer(FILE *Out, const Recording &Run)
      : Out(Out), Run(Run), Oldest(Tally::collect()) {}
  bool write();

private:
  [[nodiscard]] int64_t nanoseconds(Cycles Time) const {
    return scale(std::max<Cycles>(Time, 0), Run.Nanoseconds, Run.Length);
  }
  void forEachEvent(FunctionRef<void(const Event &, Tally &)> Visit) const;
  void text(const char *Text);
  void number(const char *Key, int64_t Value) {
    fprintf(Out, ", \"%s\": %" PRId64, Key, Value);
  }
  void microseconds(const char *Key, int64_t Nanoseconds) {
    fprintf(Out, ",\"%s\":%" PRId64 ".%03" PRId64, Key, Nanoseconds / 1000,
            Nanoseconds % 1000);
  }
  void writeRegion(Tally &Region, std::span<const TaskTotal> Tasks);
  void writeEvent(const Event &E, Tally &Region, const char *TaskName);

  FILE *Out;
  const Recording &Run;
  Tally *Oldest;
  int Process = getpid();
};

/// The bytes of the character at Text, or 0 if it is not valid UTF-8.
int characterBytes(const unsigned char *Text) {
  int Bytes = std::countl_one(*Text);
  if (Bytes < 2 || Bytes > 4)
    return Bytes == 0;
  uint32_t Code = *Text & (0x7f >> Bytes);
  for (int I = 1; I < Bytes; ++I) {
    if ((Text[I] & 0xc0) != 0x80)
      return 0;
    Code = Code << 6 | (Text[I] & 0x3f);
  }
  constexpr uint32_t Least[] = {0x80, 0x800, 0x10000};
  bool IsSurrogate = Code >> 11 == 0xd800 >> 11;
  return Code < Least[Bytes - 2] || Code > 0x10ffff || IsSurrogate ? 0 : Bytes;
}

/// A test's label without its nodes.
const char *wordsOfTest(const char *Label) {
  return Label + strspn(Label, "0123456789,");
}

void Writer::text(const char *Text) {
  fputc('"', Out);
  for (auto *At = reinterpret_cast<const unsigned char *>(Text); *At;) {
    int Bytes = characterBytes(At);
    if (Bytes == 0 || *At < ' ' || *At == '"' || *At == '\\')
      fprintf(Out, "\\u%04x", *At++);
    else
      for (; Bytes > 0; --Bytes)
        fputc(*At++, Out);
  }
  fputc('"', Out);
}

// Other threads may still be adding events, and regions that are not listed.
void Writer::forEachEvent(
    FunctionRef<void(const Event &, Tally &)> Visit) const {
  for (const Event &E : Run.Events)
    if (Tally *Region = E.Region.load(std::memory_order_acquire);
        Region && (Region == Oldest || Region->Index != 0))
      Visit(E, *Region);
}

void Writer::writeRegion(Tally &Region, std::span<const TaskTotal> Tasks) {
  Totals &Counts = Region.Counts;
  fprintf(Out, "%s\n{\"name\": ", &Region == Oldest ? "" : ",");
  text(Region.name());
  Region.forEachLabel(HEDDLE_LABEL_KEY, [&](const char *Key) {
    fputs(", \"key\": ", Out);
    text(Key);
  });
  fprintf(Out, ", \"kind\": \"%s\"", nameOf(Region.Kind));
  number("runs", Counts.OuterRuns);
  number("elapsed_ns", nanoseconds(Counts.OuterElapsed));
  if (Region.Kind == RegionKind::Serial) {
    fputc('}', Out);
    return;
  }
  number("busy_ns", nanoseconds(Counts.OuterBusy));
  number("threads", Counts.OuterThreads);
  number("pieces", Counts.OuterPieces);
  number("parallel", Region.visits(Outcome::Parallel));
  number("serial", Region.visits(Outcome::Serial));
  number("guard_failed", Region.visits(Outcome::GuardFailed));
  number("work", Counts.Work);
  number("work_ns", nanoseconds(Counts.Busy));

  fputs(", \"failed_tests\": [", Out);
  int Test = 0, Listed = 0;
  Region.forEachLabel(HEDDLE_LABEL_TEST, [&](const char *Label) {
    if (Test < HEDDLE_MAX_TESTS && Counts.TestFailures[Test] != 0) {
      fprintf(Out, "%s{\"test\": ", Listed++ ? ", " : "");
      text(wordsOfTest(Label));
      number("count", Counts.TestFailures[Test]);
      fputc('}', Out);
    }
    ++Test;
  });
  fputs("], \"task_ns\": [", Out);
  for (const TaskTotal &Task : Tasks)
    fprintf(Out, "%s%" PRId64, &Task == Tasks.data() ? "" : ",",
            Task.Runs ? nanoseconds(Task.Time) / Task.Runs : -1);
  fputs("]}", Out);
}

void Writer::writeEvent(const Event &E, Tally &Region, const char *TaskName) {
  static constexpr const char *Categories[] = {
      "parallel", "serial", "guard_failed", "share", "task", "original"};
  fprintf(Out,
          ",\n{\"ph\":\"X\",\"cat\":\"%s\",\"name\":", Categories[int(E.Kind)]);
  if (E.Kind == Span::GuardFailed)
    text("guard failed");
  else if (E.Kind != Span::Task)
    text(Region.name());
  else if (TaskName && *TaskName)
    text(TaskName);
  else
    fprintf(Out, "\"task %" PRIu32 "\"", E.Detail);
  fprintf(Out, ",\"pid\":%d,\"tid\":%d", Process, int(E.Thread));
  // Rounding both ends alike keeps spans nested.
  int64_t Start = nanoseconds(E.Start - Run.Start);
  microseconds("ts", Start);
  microseconds("dur", std::max(nanoseconds(E.End - Run.Start), Start) - Start);
  fprintf(Out, ",\"args\":{\"region\":%" PRIu32, Region.Index);
  if (E.Kind == Span::Task || E.Kind == Span::Parallel)
    fprintf(Out, ",\"%s\":%" PRIu32, E.Kind == Span::Task ? "task" : "threads",
            E.Detail);
  if (E.Kind == Span::GuardFailed) {
    fputs(",\"at\":", Out);
    text(Region.name());
    uint32_t Test = 0;
    Region.forEachLabel(HEDDLE_LABEL_TEST, [&](const char *Label) {
      if (Test++ == E.Detail) {
        fputs(",\"test\":", Out);
        text(wordsOfTest(Label));
      }
    });
  }
  fputs("}}", Out);
}

bool Writer::write() {
  size_t RegionCount = 0, TaskCount = 0;
  for (Tally *Each = Oldest; Each; Each = Each->Next)
    ++RegionCount;
  Array<TaskRange> Ranges(RegionCount);
  if (!Ranges)
    return false;
  forEachEvent([&](const Event &E, Tally &Region) {
    if (size_t &Count = Ranges[Region.Index].Count; E.Kind == Span::Task)
      Count = std::max(Count, size_t{E.Detail} + 1);
  });
  for (size_t Index = 0; Index < RegionCount; ++Index)
    Ranges[Index].First =
        std::exchange(TaskCount, TaskCount + Ranges[Index].Count);
  Array<TaskTotal> Tasks(TaskCount);
  if (!Tasks)
    return false;
  auto Find = [&](const Tally &Region, size_t Task) {
    auto [First, Count] = Ranges[Region.Index];
    return Task < Count ? &Tasks[First + Task] : nullptr;
  };
  forEachEvent([&](const Event &E, Tally &Region) {
    if (TaskTotal *Task = Find(Region, E.Detail); Task && E.Kind == Span::Task)
      *Task = {nullptr, Task->Runs + 1, Task->Time + E.End - E.Start};
  });

  // The totals come first, so that a compiler need not read any further.
  fprintf(Out, "{\"metadata\": {\"heddle\": {\"version\": %d, \"program\": ",
          FormatVersion);
  text(program_invocation_name);
  number("elapsed_ns", Run.Nanoseconds);
  number("dropped", Run.Dropped);
  fputs(", \"regions\": [", Out);
  for (Tally *Each = Oldest; Each; Each = Each->Next) {
    size_t Number = 0;
    Each->forEachLabel(HEDDLE_LABEL_TASK, [&](const char *Name) {
      if (TaskTotal *Task = Find(*Each, Number++))
        Task->Name = Name;
    });
    writeRegion(*Each, {Find(*Each, 0), Ranges[Each->Index].Count});
  }
  fprintf(Out,
          "]}},\n\"traceEvents\": [\n{\"ph\":\"M\",\"name\":\"process_name\","
          "\"pid\":%d,\"tid\":%d,\"args\":{\"name\":",
          Process, Process);
  text(program_invocation_name);
  fputs("}}", Out);
  forEachEvent([&](const Event &E, Tally &Region) {
    TaskTotal *Task = Find(Region, E.Detail);
    writeEvent(E, Region, Task ? Task->Name : nullptr);
  });
  fputs("\n]}\n", Out);
  return !ferror(Out);
}

} // namespace

bool write(const char *Path, const Recording &Run) {
  // A pipe, a device or a link cannot be replaced.
  struct stat Status{};
  bool InPlace = lstat(Path, &Status) == 0 && !S_ISREG(Status.st_mode);
  char Temporary[PATH_MAX + 32];
  snprintf(Temporary, sizeof(Temporary), "%s.tmp%d", Path, getpid());
  FILE *Out = InPlace ? fopen(Path, "we") : fopen(Temporary, "wxe");
  if (!Out)
    return false;
  bool Written = Writer(Out, Run).write();
  Written &= fclose(Out) == 0;
  if (InPlace || (Written && rename(Temporary, Path) == 0))
    return Written;
  KeepErrno Keep;
  unlink(Temporary);
  return false;
}

} // namespace heddle::rt::trace
