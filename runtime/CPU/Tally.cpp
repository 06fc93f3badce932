#include "Tally.h"

#include <cstring>
#include <new>
#include <pthread.h>
#include <sys/mman.h>

namespace heddle::rt {

static constinit std::atomic<Tally *> Newest;

const char *nameOf(RegionKind Kind) {
  static constexpr const char *Names[] = {"loop", "graph", "pipeline",
                                          "flow", "nest",  "serial"};
  return Names[int(Kind)];
}

static const char *after(const char *Text) { return Text + strlen(Text) + 1; }

Tally *Tally::of(Tally *&Record, const char *Name, bool Labelled,
                 RegionKind Kind) {
  if (Tally *Known = std::atomic_ref(Record).load())
    return Known;
  KeepErrno Keep;
  Name = Name ? Name : "";
  const char *End = after(Name);
  while (Labelled && *End)
    End = after(End);
  // The program's own malloc may be the code that is being timed.
  size_t Bytes = sizeof(Tally) + (End - Name) + 1;
  void *Memory = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (Memory == MAP_FAILED)
    return nullptr;
  auto *New = new (Memory) Tally{nullptr, nullptr, 0, Kind, {}};
  memcpy(static_cast<char *>(Memory) + sizeof(Tally), Name, End - Name);
  Tally *Earlier = nullptr;
  if (!std::atomic_ref(Record).compare_exchange_strong(Earlier, New)) {
    munmap(Memory, Bytes);
    return Earlier;
  }
  handOver(&Newest);
  New->Older = Newest.load();
  while (!Newest.compare_exchange_weak(New->Older, New))
    ;
  return New;
}

Tally *Tally::collect() {
  Tally *Each = Newest.load(), *Oldest = nullptr;
  takeOver(&Newest);
  for (; Each; Each = Each->Older) {
    Each->Next = Oldest;
    Oldest = Each;
  }
  uint32_t Count = 0;
  for (Each = Oldest; Each; Each = Each->Next)
    Each->Index = Count++;
  return Oldest;
}

void Tally::forEachLabel(heddle_label Letter,
                         FunctionRef<void(const char *)> Visit) const {
  for (const char *Label = after(name()); *Label; Label = after(Label))
    if (*Label == char(Letter))
      Visit(Label + 1);
}

static void clearInChild() {
  for (Tally *Each = Newest.load(); Each; Each = Each->Older)
    new (&Each->Counts) Totals;
}

__attribute__((constructor)) static void watchForFork() {
  pthread_atfork(nullptr, nullptr, clearInChild);
}

} // namespace heddle::rt
