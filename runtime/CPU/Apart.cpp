// One pass surveys each extent, which settles the common case: intervals that
// ascend, in arrays of their own. What is left goes to the cheapest method that
// applies: merging, a table with an entry for each address, or sorting.
#include "Apart.h"

#include "Host.h"
#include "Verdicts.h"

#include <bit>
#include <cstring>
#include <new>
#include <span>

namespace heddle::rt {
namespace {

/// How far the intervals so far extend.
class Reach {
public:
  [[nodiscard]] int64_t ofAllBut(int64_t Owner) const {
    return Owner == Leader ? RunnerUp : Furthest;
  }

  void add(const Interval &New) {
    if (New.End > Furthest) {
      RunnerUp = ofAllBut(New.Owner);
      Furthest = New.End;
      Leader = New.Owner;
    } else if (New.Owner != Leader) {
      RunnerUp = std::max(RunnerUp, New.End);
    }
  }

private:
  int64_t Furthest = INT64_MIN;
  int64_t Leader = Undefined;
  int64_t RunnerUp = INT64_MIN; // Among the owners other than the leader.
};

/// Checks intervals that arrive in the order of their beginnings.
class Sweep {
public:
  bool admits(const Interval &New, bool Writes) {
    if (New.Begin < (Writes ? All : Written).ofAllBut(New.Owner))
      return false;
    All.add(New);
    if (Writes)
      Written.add(New);
    return true;
  }

private:
  Reach All, Written;
};

/// What one pass shows of a set of intervals.
struct Survey {
  Extremes Hull, Owners;
  int64_t Count = 0;
  uint64_t Bytes = 0;
  uint64_t Boundaries = 0; // All beginnings and ends, ORed.
  bool Ascends = true;     // Within each extent.
  bool OwnersAscend = true;

  void add(const Survey &Next) {
    OwnersAscend &= Next.OwnersAscend && Next.Owners.Min > Owners.Max;
    Hull.include(Next.Hull);
    Owners.include(Next.Owners);
    Count += Next.Count;
    Bytes += Next.Bytes;
    Boundaries |= Next.Boundaries;
    Ascends &= Next.Ascends;
  }
};

} // namespace

/// Also finds whether each interval begins after the one before has ended.
HEDDLE_VECTORIZED static Survey surveyBatch(IntervalBatch Batch, bool &Spaced) {
  uint64_t Bytes = 0, Boundaries = 0;
  for (int I = 0; I < Batch.Size; ++I) {
    uint64_t Length = static_cast<uint64_t>(Batch.Ends[I]) - Batch.Begins[I];
    Bytes += Length < UINT32_MAX ? Length : UINT32_MAX;
    Boundaries |= Batch.Begins[I] | Batch.Ends[I];
  }
  int64_t Descends = 0, Meets = 0, Repeats = 0;
  for (int I = 1; I < Batch.Size; ++I) {
    Descends |= Batch.Begins[I] < Batch.Begins[I - 1];
    Meets |= Batch.Begins[I] < Batch.Ends[I - 1];
    Repeats |= Batch.Owners[I] <= Batch.Owners[I - 1];
  }
  Spaced = Meets == 0;
  return {{extremesOf(Batch.Begins, Batch.Size).Min,
           extremesOf(Batch.Ends, Batch.Size).Max},
          extremesOf(Batch.Owners, Batch.Size),
          Batch.Size,
          Bytes,
          Boundaries,
          Descends == 0,
          Repeats == 0};
}

namespace {

struct Extent {
  Extent(Guard &Values, const heddle_extent &Source)
      : Source(Source), Stream(Values, Source) {}

  /// These stop early, and return false, if `Visit` does or the stream fails.
  template <typename Callable> bool allBatches(const Callable &Visit) {
    Stream.rewind();
    for (IntervalBatch Batch; (Batch = Stream.next()).Size != 0;)
      if (!Visit(Batch))
        return false;
    return !Stream.failed();
  }
  template <typename Callable> bool all(const Callable &Visit) {
    return allBatches([&](IntervalBatch Batch) {
      for (int I = 0; I < Batch.Size; ++I)
        if (!Visit(Batch[I]))
          return false;
      return true;
    });
  }

  /// Returns false on failure, or at a conflict among intervals that ascend.
  bool survey() {
    Sweep Check;
    int64_t LastBegin = INT64_MIN;
    return allBatches([&](IntervalBatch Batch) {
      bool Spaced = false;
      Survey Next = surveyBatch(Batch, Spaced);
      Next.Ascends &= Batch.Begins[0] >= LastBegin;
      LastBegin = Batch.Begins[Batch.Size - 1];
      // Of spaced intervals clear of all earlier ones, only the last matters.
      int First =
          Spaced && Batch.Begins[0] >= Seen.Hull.Max ? Batch.Size - 1 : 0;
      Seen.add(Next);
      for (int I = First; Stream.writes() && Seen.Ascends && I < Batch.Size;
           ++I)
        if (!Check.admits(Batch[I], /*Writes=*/true))
          return false;
      return true;
    });
  }

  [[nodiscard]] bool mayConflictWith(const Extent &Other) const {
    return (Stream.writes() || Other.Stream.writes()) &&
           Seen.Hull.Min < Other.Seen.Hull.Max &&
           Other.Seen.Hull.Min < Seen.Hull.Max;
  }

  const heddle_extent &Source;
  IntervalStream Stream;
  Survey Seen;
  IntervalBatch Unmerged; // While merging: the current batch,
  int Position = 0;       // and the first interval in it that is left.
};

using Group = std::span<Extent *>;

/// Numbers the equal cells into which all boundaries cut a group's hull.
struct Grid {
  explicit Grid(const Survey &Seen)
      : Origin(Seen.Hull.Min), Shift(std::countr_zero(Seen.Boundaries)),
        Cells(cellOf(Seen.Hull.Max)) {}

  [[nodiscard]] uint64_t cellOf(int64_t Address) const {
    return (static_cast<uint64_t>(Address) - Origin) >> Shift;
  }

  template <typename Callable>
  [[nodiscard]] bool allCells(const Interval &Of, const Callable &Visit) const {
    // The bound holds even if another thread has changed what was surveyed.
    uint64_t End = cellOf(Of.End);
    if (End > Cells)
      return false;
    for (uint64_t Cell = cellOf(Of.Begin); Cell < End; ++Cell)
      if (!Visit(Cell))
        return false;
    return true;
  }

  int64_t Origin;
  int Shift;
  uint64_t Cells;
};

template <typename T> class ZeroedTable {
public:
  explicit ZeroedTable(size_t Size) : Entries(Memory.allocate<T>(Size)) {
    if (Entries)
      memset(Entries, 0, Size * sizeof(T));
  }
  [[nodiscard]] T *get() const { return Entries; }

private:
  Scratch<1024> Memory;
  T *Entries;
};

struct Access {
  Interval Range;
  bool Writes;
};

} // namespace

static bool apartByMerging(Group Members) {
  for (Extent *Member : Members) {
    Member->Stream.rewind();
    Member->Unmerged = Member->Stream.next();
  }
  Sweep Check;
  for (;;) {
    Extent *First = nullptr;
    Interval Lowest{};
    for (Extent *Member : Members)
      if (Member->Unmerged.Size != 0 &&
          (!First || Member->Unmerged[Member->Position].Begin < Lowest.Begin)) {
        First = Member;
        Lowest = Member->Unmerged[Member->Position];
      }
    if (!First)
      break;
    if (!Check.admits(Lowest, First->Stream.writes()))
      return false;
    if (++First->Position == First->Unmerged.Size) {
      First->Unmerged = First->Stream.next();
      First->Position = 0;
    }
  }
  return std::ranges::none_of(
      Members, [](const Extent *Member) { return Member->Stream.failed(); });
}

/// For one written extent with an owner for each interval, such as a scatter.
static bool apartByBitmap(Extent &Only, const Grid &Space) {
  ZeroedTable<uint64_t> Table((Space.Cells / 64) + 1);
  uint64_t *Words = Table.get();
  return Words && Only.all([Words, Space](const Interval &New) {
    return Space.allCells(New, [&](uint64_t Cell) {
      uint64_t Before = Words[Cell / 64];
      Words[Cell / 64] |= uint64_t{1} << (Cell % 64);
      return Words[Cell / 64] != Before;
    });
  });
}

static bool apartByOwnerTable(Group Members, const Grid &Space,
                              int64_t LeastOwner) {
  ZeroedTable<uint32_t> Table(Space.Cells);
  uint32_t *Writers = Table.get();
  auto Check = [&](Extent *Member) {
    return Member->all([&, Writes = Member->Stream.writes()](Interval New) {
      auto Owner = static_cast<uint32_t>(New.Owner - LeastOwner + 1);
      return Space.allCells(New, [&](uint64_t Cell) {
        uint32_t Writer = Writers[Cell];
        if (Writes)
          Writers[Cell] = Owner;
        return Writer == 0 || Writer == Owner;
      });
    });
  };
  std::ranges::partition(
      Members, [](const Extent *Member) { return Member->Stream.writes(); });
  return Writers && std::ranges::all_of(Members, Check);
}

static bool apartBySorting(Group Members, size_t Count) {
  Scratch<1024> Memory;
  auto *First = Memory.allocate<Access>(Count);
  Access *Last = First;
  auto Collect = [&](Extent *Member) {
    return Member->all([&](const Interval &New) {
      if (Last == First + Count)
        return false;
      *Last++ = {New, Member->Stream.writes()};
      return true;
    });
  };
  if (!First || !std::ranges::all_of(Members, Collect))
    return false;
  std::sort(First, Last, [](const Access &A, const Access &B) {
    return A.Range.Begin < B.Range.Begin;
  });
  Sweep Check;
  for (const Access &Next : std::span(First, Last))
    if (!Check.admits(Next.Range, Next.Writes))
      return false;
  return true;
}

static bool compareGroup(Group Members, const Survey &Seen,
                         Inspector &Account) {
  if (Seen.Ascends)
    return Account.spend(scale(Seen.Count, 6 * Members.size(), 1)) &&
           apartByMerging(Members);

  auto Count = static_cast<uint64_t>(Seen.Count);
  Cycles SortCost = scale(Seen.Count, 8 * std::bit_width(Count), 1);
  Grid Space(Seen);
  uint64_t OwnerSpread =
      static_cast<uint64_t>(Seen.Owners.Max) - Seen.Owners.Min;
  if (Space.Cells < UINT32_MAX && OwnerSpread < UINT32_MAX) {
    bool Bitmap = Members.size() == 1 && Seen.OwnersAscend;
    size_t TableBytes = Bitmap ? Space.Cells / 8 : Space.Cells * 4;
    Cycles TableCost =
        scale(Seen.Bytes >> Space.Shift, 4, 1) + (TableBytes / 4);
    if (TableCost < SortCost && isModestMemory(TableBytes))
      return Account.spend(TableCost) &&
             (Bitmap ? apartByBitmap(*Members.front(), Space)
                     : apartByOwnerTable(Members, Space, Seen.Owners.Min));
  }
  return isModestMemory(Count * sizeof(Access)) && Account.spend(SortCost) &&
         apartBySorting(Members, Count);
}

static bool groupIsApart(Group Members, Guard &Values) {
  constexpr uint64_t RowBytes = 64;
  Survey Seen;
  for (const Extent *Member : Members)
    Seen.add(Member->Seen);
  if (Seen.Ascends && Members.size() == 1)
    return true;
  // Single elements are as cheap to check as to recall. Whether a fixed shape
  // runs must not depend on the past.
  if (Seen.Bytes < RowBytes * Seen.Count ||
      (Values.region().flags & HEDDLE_REGION_FIXED_SHAPE))
    return compareGroup(Members, Seen, Values.inspector());

  // Two tables often take turns, as the old and the new.
  const Extent &First = *Members.front();
  Verdict Before(reinterpret_cast<uintptr_t>(&First.Source) +
                     First.Seen.Hull.Min,
                 Seen.Count + Members.size());
  for (Extent *Member : Members) {
    // An empty interval starts each extent, and says whether it writes.
    int64_t Zero = 0, Writes = Member->Stream.writes();
    Before.add({&Zero, &Zero, &Writes, 1});
    if (!Member->allBatches([&](IntervalBatch Batch) {
          Before.add(Batch);
          return true;
        }))
      return false;
  }
  if (Before.known() == Verdict::New)
    return compareGroup(Members, Seen, Values.inspector());
  // A list that comes twice is worth more than one call can pay.
  if (Before.known() == Verdict::Undecided) {
    Values.inspector().liftBudget();
    Before.note(compareGroup(Members, Seen, Values.inspector())
                    ? Verdict::Apart
                    : Verdict::Meet);
  }
  return Before.known() == Verdict::Apart;
}

/// Moves to the front the first extent and all that may conflict with it,
/// however indirectly, and returns them.
static Group takeGroup(Group Rest) {
  size_t Size = 1;
  for (size_t Member = 0; Member < Size; ++Member)
    for (size_t Other = Size; Other < Rest.size(); ++Other)
      if (Rest[Member]->mayConflictWith(*Rest[Other]))
        std::swap(Rest[Size++], Rest[Other]);
  return Rest.first(Size);
}

static bool allGroupsAreApart(Group Rest, Guard &Values) {
  if (!std::ranges::all_of(Rest, [](Extent *Each) { return Each->survey(); }))
    return false;
  while (!Rest.empty()) {
    Group Members = takeGroup(Rest);
    bool OnlyRead = Members.size() == 1 && !Members.front()->Stream.writes();
    if (!OnlyRead && !groupIsApart(Members, Values))
      return false;
    Rest = Rest.subspan(Members.size());
  }
  return true;
}

bool areApart(Guard &Values, const heddle_extent *Extents, uint32_t Count) {
  Mapping Memory;
  auto *Storage = static_cast<Extent *>(
      Memory.allocate(Count * (sizeof(Extent) + sizeof(void *))));
  if (!Storage)
    return false;
  Group All(reinterpret_cast<Extent **>(Storage + Count), Count);
  for (uint32_t I = 0; I < Count; ++I)
    All[I] = new (Storage + I) Extent(Values, Extents[I]);
  bool Apart = allGroupsAreApart(All, Values);
  for (Extent *Each : All)
    Each->~Extent();
  return Apart;
}

} // namespace heddle::rt
