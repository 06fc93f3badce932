#include "Verdicts.h"

#include <new>

namespace heddle::rt {

struct Verdict::Entry {
  std::atomic_flag Busy;
  Kind Found;
  uintptr_t Key;
  size_t Count;
  Interval *List;
  // Never destroyed, since regions may run until the process ends.
  alignas(Mapping) char Memory[sizeof(Mapping)];
};

Verdict::Verdict(uintptr_t Key, size_t Count) {
  constexpr size_t Entries = 31, MaxCount = 32 << 10;
  static constinit Entry Table[Entries]{};
  Entry &Own = Table[Key % Entries];
  if (Count > MaxCount || Own.Busy.test_and_set(std::memory_order_acquire))
    return;
  Held = &Own;
  Same = Own.List && Own.Key == Key && Own.Count == Count;
  if (Same)
    return;
  if (Own.List)
    std::launder(reinterpret_cast<Mapping *>(Own.Memory))->~Mapping();
  Own.List = static_cast<Interval *>(
      (new (Own.Memory) Mapping)->allocate(Count * sizeof(Interval)));
  Own.Key = Key;
  Own.Count = Count;
}

Verdict::~Verdict() {
  if (!Held)
    return;
  if (!Same)
    Held->Found = Undecided;
  Held->Busy.clear(std::memory_order_release);
}

void Verdict::add(IntervalBatch Batch) {
  if (!Held || !Held->List)
    return;
  Interval *Next = Held->List + std::min(Position, Held->Count);
  Position += Batch.Size;
  if (Position > Held->Count)
    return;
  int64_t Differs = 0;
  for (int I = 0; I < Batch.Size; ++I) {
    Differs |= (Next[I].Begin ^ Batch.Begins[I]) |
               (Next[I].End ^ Batch.Ends[I]) |
               (Next[I].Owner ^ Batch.Owners[I]);
    Next[I] = Batch[I];
  }
  Same &= Differs == 0;
}

Verdict::Kind Verdict::known() const {
  return Same && Position == Held->Count ? Held->Found : New;
}

void Verdict::note(Kind Found) {
  if (!Held || !Held->List || Position != Held->Count)
    return;
  Held->Found = Found;
  Same = true;
}

} // namespace heddle::rt
