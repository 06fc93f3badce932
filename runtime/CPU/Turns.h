// Keeps the order among the pieces of a region that may fail. Only the first
// failure in program order counts, and only when all that precedes it is done.
#ifndef HEDDLE_RUNTIME_CPU_TURNS_H
#define HEDDLE_RUNTIME_CPU_TURNS_H

#include "ABI.h"
#include "Scratch.h"

namespace heddle::rt {

/// Deletes an _Unwind_Exception, if there is one.
void discardException(void *Exception);
/// The part of heddle_await_turn for a thread that is in a flow.
void awaitTurnInFlow();

class Turns : Pinned {
public:
  /// Whether the calling thread is in a piece.
  static bool isActive() { return Current != nullptr; }

  using Piece = FunctionRef<void(unsigned Rank, uint32_t Index)>;

  /// In a region that is undone if it fails, any failure ends all pieces.
  explicit Turns(bool Undoes);
  ~Turns();

  /// Memory that outlasts the region if that fails, or null.
  char *allocateLasting(size_t Bytes);

  /// Makes room for so many pieces at a time.
  bool reserve(uint32_t Count);
  /// Starts on pieces that are numbered in program order. Running them in that
  /// order on any one thread must be right.
  void begin(uint32_t Count, const Piece &Each);
  /// Returns when the piece has run, here or elsewhere, or never will.
  void run(unsigned Rank, uint32_t Index);

  /// For a piece that has nothing unfinished before it.
  void runAlone(const Piece &Only) {
    Body = &Only;
    runClaimed(0, 0);
  }

  [[nodiscard]] bool hasFailed() const { return First.load() != None; }
  [[nodiscard]] bool precedesFailure(uint32_t Index) const {
    return Index < First.load();
  }
  /// Whether the piece that entered this region has to be given up too.
  [[nodiscard]] bool abandonsCaller() const { return Abandons.load(); }

  /// These act on the calling thread's current piece.
  static void fail(heddle_failure &Result, const heddle_failure &Own);
  static void awaitTurn();
  [[noreturn]] static void abandonPiece();

private:
  struct Frame;
  enum Progress : uint8_t { Unclaimed, Claimed, Done };
  static constexpr uint32_t None = UINT32_MAX;
  static constinit HEDDLE_TLS Frame *Current;

  void runClaimed(unsigned Rank, uint32_t Index);
  /// Returns whether no earlier piece has failed so far.
  bool noteFailure(uint32_t Index);
  bool finishEarlier(const Frame &Failing);

  Frame *Caller = Current;
  const Piece *Body = nullptr;
  std::atomic<Progress> *States = nullptr;
  std::atomic<uint32_t> First{None};
  std::atomic<bool> Abandons{false};
  std::atomic_flag Recording;
  bool Undoes;
  void *Lasting = nullptr;
  Scratch<8 * CacheLine> Memory;
};

} // namespace heddle::rt

#endif
