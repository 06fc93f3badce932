#include "Turns.h"

#include <csetjmp>
#include <cstdlib>
#include <cstring>
#include <sched.h>
#include <unwind.h>
#include <utility>

namespace heddle::rt {

struct Turns::Frame {
  Turns &Of;
  unsigned Rank;
  uint32_t Index;
  jmp_buf Start;
};

constinit HEDDLE_TLS Turns::Frame *Turns::Current = nullptr;

/// Each block starts with the address of the next.
static void freeChain(void *Block) {
  KeepErrno Keep;
  while (Block)
    free(std::exchange(Block, *static_cast<void **>(Block)));
}

void discardException(void *Exception) {
  auto *Header = static_cast<_Unwind_Exception *>(Exception);
  if (Header && Header->exception_cleanup)
    Header->exception_cleanup(_URC_FOREIGN_EXCEPTION_CAUGHT, Header);
}

Turns::Turns(bool Undoes) : Undoes(Undoes) {}

// The destructors that an exception runs need the failed iteration's variables.
// Those of this thread's last few failures are kept.
Turns::~Turns() {
  constexpr unsigned Remembered = 4;
  static HEDDLE_TLS void *Recent[Remembered];
  static HEDDLE_TLS unsigned Next;
  if (hasFailed() && !Undoes)
    std::swap(Lasting, Recent[Next++ % Remembered]);
  if (Lasting)
    freeChain(Lasting);
}

char *Turns::allocateLasting(size_t Bytes) {
  KeepErrno Keep;
  void *Block = aligned_alloc(CacheLine, CacheLine + alignUp(Bytes, CacheLine));
  if (!Block)
    return nullptr;
  *static_cast<void **>(Block) = std::exchange(Lasting, Block);
  return static_cast<char *>(Block) + CacheLine;
}

bool Turns::reserve(uint32_t Count) {
  States = Memory.allocate<std::atomic<Progress>>(Count);
  return States != nullptr;
}

void Turns::begin(uint32_t Count, const Piece &Each) {
  Body = &Each;
  memset(static_cast<void *>(States), 0, Count);
}

void Turns::runClaimed(unsigned Rank, uint32_t Index) {
  Frame Own{*this, Rank, Index, {}};
  Frame *const Outer = std::exchange(Current, &Own);
  const heddle_thread Before = heddle_this_thread;
  // Only paths that would end the process, or be undone, jump back here.
  // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp)
  if (_setjmp(Own.Start) == 0) {
    (*Body)(Rank, Index);
  } else {
    heddle_this_thread.holds = Before.holds;
    if (Before.holds == 0 && !Before.team_open && heddle_this_thread.team_open)
      heddle_release_team();
  }
  Current = Outer;
}

// A piece is claimed twice over only when a failing one has come for it. That
// thread then runs nothing but still earlier pieces, so the wait ends.
void Turns::run(unsigned Rank, uint32_t Index) {
  Progress Expected = Unclaimed;
  if (!States[Index].compare_exchange_strong(Expected, Claimed)) {
    while (States[Index].load() != Done)
      sched_yield();
    return;
  }
  if (precedesFailure(Index))
    runClaimed(Rank, Index);
  States[Index].store(Done, std::memory_order_release);
}

bool Turns::noteFailure(uint32_t Index) {
  uint32_t Mine = Undoes ? 0 : Index, Known = First.load();
  while (Mine < Known && !First.compare_exchange_weak(Known, Mine))
    ;
  return !Undoes && Mine <= Known;
}

void Turns::fail(heddle_failure &Result, const heddle_failure &Own) {
  Turns &Of = Current->Of;
  while (Of.Recording.test_and_set())
    sched_yield();
  discardException(Of.noteFailure(Current->Index)
                       ? std::exchange(Result, Own).exception
                       : Own.exception);
  Of.Recording.clear();
}

/// Other threads may all be waiting too, so this one runs what they have left.
bool Turns::finishEarlier(const Frame &Failing) {
  for (uint32_t Index = 0; noteFailure(Failing.Index); ++Index) {
    if (Index == Failing.Index)
      return true;
    run(Failing.Rank, Index);
  }
  return false;
}

void Turns::awaitTurn() {
  KeepErrno Keep;
  for (Frame *Level = Current; Level; Level = Level->Of.Caller) {
    if (Level->Of.finishEarlier(*Level))
      continue;
    for (Frame *Inner = Current; Inner != Level; Inner = Inner->Of.Caller)
      Inner->Of.Abandons.store(true);
    abandonPiece();
  }
}

void Turns::abandonPiece() {
  _longjmp(Current->Start, 1); // NOLINT(modernize-avoid-setjmp-longjmp)
}

} // namespace heddle::rt

void heddle_fail(heddle_failure *Result, int64_t Exit, void *Values,
                 void *Exception) {
  heddle::rt::Turns::fail(*Result, {Exit, Values, Exception});
}

void heddle_await_turn() {
  heddle::rt::Turns::awaitTurn();
  heddle::rt::awaitTurnInFlow();
}
