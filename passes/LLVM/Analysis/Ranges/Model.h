// A function and all that it calls, reduced to integers: what is known on each
// path, and which addresses are touched there.
//
// Each value has an ideal counterpart, computed as if nothing ever wrapped, and
// so equal to it modulo its width. Where the difference would show, as in a
// comparison or a division, an obligation says that the ideal value fits.
//
// Calls to recursive functions stay calls, and others are seen through. A loop
// that was made of a tail call is turned back into one.
#ifndef HEDDLE_LLVM_ANALYSIS_RANGES_MODEL_H
#define HEDDLE_LLVM_ANALYSIS_RANGES_MODEL_H

#include "heddle/LLVM/Analysis/Summaries.h"
#include "heddle/LLVM/Symbolic/Induction.h"
#include <map>

namespace heddle::ranges {

/// An IR value, within a numbered chain of calls that are seen through.
using Place = std::pair<unsigned, const llvm::Value *>;
/// A bit for each input of a procedure.
using InputSet = uint64_t;

struct Ideal {
  /// Unknown for data. That of a pointer always has one root as a term.
  Expr Value = {};
  /// It is known to be the real value, read as signed.
  bool Exact = false;
};

/// A write through a pointer, as far as it bears on the cells there.
struct Write {
  int64_t Offset;
  /// 0 for one that moves on from that offset.
  int64_t Size;
  const llvm::Type *Of;

  bool operator==(const Write &) const = default;
  /// A guess, since whoever relies on a cell must show that it stays the same.
  bool mayHit(int64_t Cell, const llvm::Type *Holding) const;
};

/// What a procedure is given: an argument, the address of a global, or a cell
/// of memory that it never writes, such as the data pointer of a vector.
struct Input {
  llvm::Value *Source = nullptr; ///< For a cell, one load of it.
  std::optional<unsigned> CellOf = {};
  int64_t Offset = 0;

  /// The argument that it comes from, and the offset there. Of two ends, the
  /// lower one is usually the first in this order.
  std::pair<unsigned, int64_t> Order = {};

  /// Pointers that are compared or subtracted point into one array. The others
  /// are stated as the first plus a multiple of its Unit.
  unsigned First = 0;
  /// Whether it may have cells; for a cell, whether it may still be one.
  bool HasCells = true, Stays = true;

  /// What the walks so far have shown.
  struct Use {
    /// At first, a multiple of every likely size of an element.
    int64_t Unit = int64_t(1024) * 9 * 25 * 7 * 11 * 13;
    bool Inexact = false;
    llvm::SmallVector<Write, 2> Writes = {};
    bool Compared = false, ComparedWithVariable = false;
    bool Addresses = false, Multiplies = false;
    /// Some call passes another value for it; the result of a division.
    bool Varies = false, Halved = false;
    /// Some call passes a remainder by this, as for the axis of a k-d tree.
    int64_t Modulus = 0;
    /// Some call passes another input plus a constant, which has this sign.
    int Steps = 0;
    /// Some call passes a pointer with an offset.
    bool Moves = false;
  } Is = {};

  const Atom *Symbol = nullptr;
  Expr Value = {};
  /// In a strict model, for a size: positive only if it is a power of two.
  const Atom *PowerOfTwo = nullptr;

  bool isPointer() const { return Source->getType()->isPointerTy(); }
};

/// The object that a pointer derives from.
struct Root {
  enum Kind : uint8_t { Given, Local, Foreign, Either };
  Kind Is = Local;
  unsigned Input = 0;
  /// The pointer that is local, not understood, or chosen.
  llvm::Value *Object = nullptr;
  llvm::SmallVector<std::pair<const Formula *, Expr>, 2> Choices = {};
  /// The condition that makes the choice, if it is evaluated only once.
  Place Decider = {};
};

struct Touch {
  const Formula *Given;
  Expr Address, Size;
  bool Writes;
  llvm::Instruction *Inst;
};

struct Procedure;

struct Call {
  const Formula *Given;
  Procedure *Callee;
  /// For the symbols of the callee's inputs.
  Binding Actuals;
};

struct LoopModel {
  Formula *Invariant = nullptr;
  Relation Guesses;
  /// Symbols of a lower rank are fixed while it runs.
  uint64_t Start = 0;
  /// They count steps, from 0.
  llvm::SmallVector<const Atom *, 4> Symbols;
  bool HasRows = false;
  /// The values that it carries, if some move by varying steps.
  llvm::SmallVector<Expr, 4> Carried, Initial;
  size_t FirstComparison = 0, EndComparison = 0;
  /// The ways to its header, and what each gives to its symbols.
  std::vector<std::pair<const Formula *, Binding>> Edges;
  /// The symbols for the positions of sentinels.
  llvm::SmallVector<const Atom *, 2> Sentinels;
  /// Distances that it is likely to keep from going negative.
  llvm::SmallVector<Expr, 2> Margins;
};

/// The ways that a value moves around a loop.
struct Motion {
  bool Unknown = false, Inexact = false;
  int64_t Unit = 0;
  /// By multiples of an input, such as the pitch of a matrix.
  std::map<unsigned, int64_t> Pitches;
};

/// A function, the rest of one from a loop's header on, or one iteration.
struct Procedure {
  llvm::Function *F = nullptr;
  llvm::BasicBlock *Start = nullptr;
  /// For an iteration. What it loads or multiplies outside its inner loops is
  /// an input too.
  const llvm::Loop *Within = nullptr;
  std::deque<Input> Inputs;
  llvm::DenseMap<Place, Motion> Motions;
  /// It is walked once for each outcome of these conditions.
  llvm::SmallVector<Place, 2> Deciders;

  /// The type of the keys that its scans compare, if it has any.
  llvm::Type *Sorts = nullptr;
  bool SortsUnsigned = false;
  /// The size of an element, and the place of its key.
  int64_t Stride = 0;
  std::optional<int64_t> KeyOffset;
  /// What holds of its inputs.
  Relation Assumes;

  /// What the latest walk found.
  struct Findings {
    Formula *Entry = nullptr;
    std::vector<Touch> Touches;
    std::vector<Call> Calls;
    std::deque<LoopModel> Loops;
    std::vector<std::pair<Expr, Expr>> Comparisons;
    llvm::SmallVector<Expr, 4> Dividends;
    /// The inputs that its own pointers derive from; none if that is not all.
    llvm::DenseMap<const llvm::Value *, InputSet> Origins;
  } Has;

  /// Whether the input exists in the latest walk.
  bool isLive(unsigned Index) const;
  std::optional<unsigned> inputFor(const Atom *Symbol) const;
  /// Whether the input's symbol is a number rather than an address.
  bool isNumber(unsigned Index) const {
    return isLive(Index) &&
           (!Inputs[Index].isPointer() || Inputs[Index].First != Index);
  }
  /// The terms of E that are a multiple of one input's symbol.
  Expr inputPart(Expr E) const;
};

struct Obligation {
  const Formula *Given, *Bound;
  Place Of;
  bool HasProduct;
};

class Model {
public:
  /// A strict model may assume more of sizes: see guessPreconditions.
  Model(llvm::Function &F, const llvm::Loop *Within, Summaries &Callees,
        bool Strict);

  /// Walks the procedures until what is known of their inputs and loops stays
  /// the same. False if the code is too large, or cannot be modelled.
  bool build();

  Procedure &top() { return Procedures.front(); }
  Procedure &procedure(llvm::Function &F, llvm::BasicBlock *Start);
  /// The atom of the one root among the terms, if there is just one.
  const Atom *rootOf(Expr Address) const;
  bool hasRoots(Expr E) const;
  /// Calls Visit for each address that this may be, with what then holds.
  void forEachChoice(
      const Formula *Given, Expr Address,
      llvm::function_ref<void(const Formula *, Expr, const Root &)> Visit);
  const Atom *symbol(Interval Range = {});
  /// Records a change, after which the procedures must be walked again.
  template <class T> void learn(T &Known, T Now) {
    Changed |= !(Known == Now);
    Known = Now;
  }

  Summaries &Callees;
  const bool Strict;
  ExprContext Context;
  Logic Terms;
  std::deque<Procedure> Procedures;
  llvm::DenseMap<const Atom *, Root> Roots;
  /// The inputs that each symbol is computed from.
  llvm::DenseMap<const Atom *, InputSet> Sources;
  llvm::SmallPtrSet<const Atom *, 16> Quotients;
  std::vector<Obligation> Obligations;
  /// The instructions whose obligations could not be proved.
  llvm::DenseSet<Place> MayWrap;
  llvm::DenseMap<Place, unsigned> Frames;

  bool Changed = false, Failed = false;
  /// Pointers were found to share an array, or cells to change.
  bool Regrouped = false;
  /// A procedure has a new decider.
  bool Redecided = false;
  /// The latest walk met something that only a later one could make sense of.
  bool Incomplete = false;
  /// An address is constant only because its variable parts cancel.
  bool Cancels = false;
  bool MakesPointers = false, HasWideUnknowns = false;
  uint64_t Clock = 0;
  /// The instructions that have been walked.
  size_t Steps = 0, MaxSteps = 0;
  /// The instructions that addresses and branches depend on.
  const llvm::DenseSet<const llvm::Value *> &steering(llvm::Function &F);
  void introduce(Procedure &P, unsigned Index);

private:
  void beginPass();
  std::map<const llvm::Function *, llvm::DenseSet<const llvm::Value *>>
      Steering;
};

} // namespace heddle::ranges

#endif
