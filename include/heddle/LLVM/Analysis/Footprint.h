// What a piece of code reads, writes and otherwise does, calls included.
#ifndef HEDDLE_LLVM_ANALYSIS_FOOTPRINT_H
#define HEDDLE_LLVM_ANALYSIS_FOOTPRINT_H

#include "heddle/LLVM/Analysis/Containers.h"
#include "heddle/LLVM/Analysis/Refusal.h"
#include "heddle/LLVM/Analysis/Translator.h"

namespace heddle {

/// The bytes [Address, Address + Size) for some values of the variables that
/// satisfy Facts. Where either is unknown: anywhere in the object.
struct Access {
  /// The load, store or library call, which may be in a callee.
  llvm::Instruction *Inst = nullptr;
  /// Inst, or the call in the scope that leads to it.
  llvm::Instruction *Site = nullptr;
  /// The pointer that the address derives from, and that pointer's value.
  llvm::Value *Object = nullptr;
  Expr Base;
  Expr Address, Size;
  bool Reads = false, Writes = false;
  llvm::SmallVector<Expr, 2> Facts;
  /// The counters of the loops around it, outermost first.
  llvm::SmallVector<const Atom *, 4> Loops;
  /// For a write: a condition under which it happens in every iteration of all
  /// those loops, or unknown.
  Expr Certain;
  /// The loads that the expressions above rest on.
  LoadSet Steering;
  /// For a load: see Translator::surprise.
  Expr Surprise;
  /// If the object is the buffer of a vector or string: that container's
  /// header, as of the time when the pointer was read. Always safe to drop.
  std::shared_ptr<const Access> Holder;
  /// Set in a holder, and only there.
  std::optional<OwningField> Owns;

  /// Its type for alias analysis, if it has one.
  llvm::MDNode *tag() const;
};

/// Replaces each of the access's expressions, and those of its holders.
void rewrite(Access &A, llvm::function_ref<Expr(Expr)> Replace);

struct Effects {
  /// Something that no analysis of memory can make up for.
  std::optional<Refusal> Barrier = {};
  /// Set by output to stdout or stderr, which can be ordered but not shared.
  const llvm::Instruction *Prints = nullptr;
  /// Set if the C++ library may throw here, as in `new` or `at()`. A region
  /// must carry that to its caller, or refuse.
  const llvm::Instruction *Throws = nullptr;
  /// Set if it may take a path that is held back: a failed assertion, `exit`, a
  /// throw of its own. Nothing else here covers what that path does, so it must
  /// not run unless the plain build would run it.
  const llvm::Instruction *Aborts = nullptr;
  /// The set of FailureWay behind those two.
  unsigned Fails = 0;
  bool SetsErrno = false;
  /// May leave by a jump, fork, block, or look at OpenMP's state.
  bool DisturbsTeam = false;
  /// What its callees and variable-length arrays take.
  uint64_t StackBytes = 0;

  void add(const Effects &Other);
  /// For code that fails in those ways, at that place.
  static Effects ofFailure(unsigned Ways, const llvm::Instruction &Cause);
  /// What to say for a region that cannot fail, if this code may.
  std::optional<Refusal> failure() const;
  /// Differs whenever anything but the places and the stack does.
  auto key() const {
    return std::tuple(Barrier.has_value(), !!Prints, Fails, SetsErrno,
                      DisturbsTeam);
  }
};

struct Cost {
  /// An estimate over the scope's inputs, free of variables and loads.
  Expr Cycles = {};
  /// It includes a trip count that is only guessed.
  bool Guessed = false;
  /// What it can take at the very most.
  double Ceiling = 0;

  double typical() const;
};

struct Footprint {
  /// In program order, without those to memory that the scope creates.
  std::vector<Access> Accesses;
  Effects Does;
  Cost Takes;
  /// Loads from memory that the scope creates, which can steer nothing.
  LoadSet Hidden;

  /// Calls Visit on every atom of the accesses, and of their variables' bounds.
  void forEachAtom(llvm::function_ref<void(const Atom &)> Visit) const;
};

/// Calls Visit once on each atom in the expressions or, recursively, in the
/// bounds of their variables. Visit may set those bounds.
void forEachAtom(llvm::ArrayRef<Expr> Roots,
                 llvm::function_ref<void(const Atom &)> Visit);
llvm::SmallVector<Expr, 8> expressionsOf(const Access &A);

/// Leaves fewer accesses that cover as much, for a function's summary.
void thin(std::vector<Access> &Accesses);

/// "the write of 'a' at file.c:3:10"
std::string describe(const Access &A);
llvm::raw_ostream &operator<<(llvm::raw_ostream &OS, const Footprint &Print);

/// The bytes of a frame that holds the code's fixed variables, roughly.
uint64_t frameBytes(llvm::ArrayRef<llvm::Instruction *> Code);

class Summaries;

/// The footprint of Code, which lies in the translator's scope. For a loop's
/// scope, the cost is that of the whole loop.
Footprint footprintOf(llvm::ArrayRef<llvm::Instruction *> Code,
                      const Scope &Where, Translator &Values,
                      Summaries &Callees, const LoadSet &Opaque);

} // namespace heddle

#endif
