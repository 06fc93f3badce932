// Work that several threads share, and what each must bring to it and take back
// for the program to see the result of one thread.
#ifndef HEDDLE_RUNTIME_CPU_JOB_H
#define HEDDLE_RUNTIME_CPU_JOB_H

#include "FloatEnv.h"
#include "Trace.h"

#include <utility>

namespace heddle::rt {

class Job;

/// The runtime's view of the calling thread.
struct Member {
  Job *Current;     ///< The innermost job that it is working on.
  unsigned Seat;    ///< Its number in the team; the owner has 0.
  Cycles Idled;     ///< All the time that it has spent waiting for others.
  Cycles MarkedAt;  ///< When it last read its processor time,
  Cycles MarkedCpu; ///< and what that was.
};
extern constinit HEDDLE_TLS Member Self;

/// Makes a job the current one for a scope. Regions entered meanwhile nest
/// under it, even those in a signal handler.
class Within : Pinned {
public:
  explicit Within(Job &Inner) : Outer(std::exchange(Self.Current, &Inner)) {}
  ~Within() { Self.Current = Outer; }

private:
  Job *Outer;
};

/// What a region asks of each thread that works on it.
struct Demands {
  size_t Stack = 0;
  /// Work does not begin until a second thread has some too.
  bool Rendezvous = false;
  /// The team closes next, so a helper that runs out of work may as well go.
  bool EndsTeam = false;
};

/// A job lives on the stack of its owner, the thread that creates it. Each
/// thread takes part at most once, under a rank below the job's width. The
/// owner has rank 0, and must be able to do everything if nobody else turns up.
class Job : Pinned {
public:
  /// Claims and runs pieces, and returns only when none is left to claim.
  using WorkFunction = void (*)(Job &, unsigned Rank);

  Job(WorkFunction Work, unsigned Width, Demands Needs)
      : Work(Work), Needs(Needs), Width(Width) {}

  [[nodiscard]] unsigned width() const { return Width; }
  [[nodiscard]] bool endsTeam() const { return Needs.EndsTeam; }
  [[nodiscard]] bool isNested() const { return Parent != nullptr; }
  /// The region whose spans it adds to the trace, if any.
  [[nodiscard]] Tally *traced() const { return Traced; }
  [[nodiscard]] bool isNestedUnder(const Job &Outer) const;

  /// A rank for the calling helper, or 0 if it cannot take part.
  unsigned admitHelper();

  /// Runs pieces of the job under the owner's floating-point modes. Returns the
  /// processor time that they took, which must reach addBusy.
  [[nodiscard]] Cycles takePart(FunctionRef<void()> Pieces);
  [[nodiscard]] Cycles takePart(unsigned Rank) {
    return takePart([&] { Work(*this, Rank); });
  }
  void addBusy(Cycles Time) { Busy.fetch_add(Time, std::memory_order_relaxed); }
  /// Runs all pieces with no team. Regions inside them may open one.
  void takePartAlone(FunctionRef<void()> Pieces);

  /// Call after each piece, with its position in program order.
  void noteErrno(int &Errno, uint32_t Position) {
    if (Errno != UntouchedErrno) [[unlikely]]
      recordErrno(Errno, Position);
  }

  [[nodiscard]] bool awaitsRendezvous() const {
    return Needs.Rendezvous && Arrived.load(std::memory_order_relaxed) < 2;
  }
  /// Call with a piece claimed, if awaitsRendezvous(). `MoreIsReady` says
  /// whether a second thread could claim one too.
  void rendezvous(bool MoreIsReady);

  /// Gives the owner the errno and the flags of the finished job. Returns the
  /// processor time that its pieces took.
  Cycles finish();

private:
  /// No library stores this, so even a store of 0 is noticed.
  static constexpr int UntouchedErrno = INT32_MIN + 0x4ed;

  void recordErrno(int &Errno, uint32_t Position);

  WorkFunction Work;
  const Job *Parent = Self.Current;
  Tally *Traced = trace::Subject;
  FloatEnv Env = FloatEnv::current();
  Demands Needs;
  unsigned Width;

  alignas(CacheLine) std::atomic<Cycles> Busy{0};
  std::atomic<uint64_t> LastErrno{0}; // The position plus one, over the value.
  std::atomic<uint32_t> RaisedFlags{0};
  std::atomic<unsigned> NextRank{1};
  std::atomic<unsigned> Arrived{0};
};

} // namespace heddle::rt

#endif
