// A run of affine loops as statements over sets of points. Nothing flows from
// one point to another except through arrays: what the optimizer keeps in
// registers is read from where it came from, or from a temporary array.
#ifndef HEDDLE_LLVM_NESTS_NEST_H
#define HEDDLE_LLVM_NESTS_NEST_H

#include "heddle/LLVM/Analysis/Dependence.h"
#include "heddle/LLVM/Nests/Sets.h"
#include <deque>

namespace heddle::nests {

/// What runs between the last instruction of Entry and the end of Exit's phis.
struct Span {
  llvm::BasicBlock *Entry = nullptr, *Exit = nullptr;
  /// In program order, without those two. Entry dominates them.
  std::vector<llvm::BasicBlock *> Blocks;
};

struct NestLoop {
  /// Null for the loop within a memset or memcpy.
  const llvm::Loop *Source = nullptr;
  /// Steps by 1 from its Lower to its Upper, which may name outer indices.
  const Atom *Index = nullptr;
  /// Invariant bounds on the index, and a guess at their distance.
  Expr Least, Most;
  double Extent = 1;
  /// A guess at the iterations of one run.
  double Trips = 1;

  [[nodiscard]] Expr index() const { return Least.context().of(Index); }
};
using Loops = llvm::SmallVector<const NestLoop *, 4>;

/// No two of a nest's arrays overlap, unless both are only read.
struct Array {
  enum Kind : uint8_t {
    Memory,
    Temporary,
    Result ///< A value that is used after the nest.
  };
  Kind Is = Memory;
  bool Written = false;
  llvm::Instruction *Value = nullptr; ///< Of a result.
  /// The values of a temporary's subscripts.
  llvm::SmallVector<std::pair<Expr, Expr>, 3> Ranges = {};
};

struct Reference {
  Array *To = nullptr;
  llvm::Type *Element = nullptr;
  llvm::Align Alignment;
  /// In the program's memory the address is their sum. A temporary is laid out
  /// later: its base is 0, and its offset shows only which way is contiguous.
  Expr Base, Offset;
  /// For an array that is written. They are affine, and equal exactly when the
  /// addresses are.
  llvm::SmallVector<Expr, 3> Subscripts = {};

  [[nodiscard]] Expr address() const { return Base + Offset; }
  [[nodiscard]] bool isSameAs(const Reference &Other) const {
    return To == Other.To && Element == Other.Element &&
           address() == Other.address();
  }
  [[nodiscard]] Reference with(const Atom *Index, Expr Value) const;
};

struct Operation {
  enum Kind : uint8_t {
    Given,   ///< Source, which is a constant or comes from before the nest.
    Number,  ///< Value.
    Read,    ///< From.
    Compute, ///< Like Source. A load is from memory that the nest only reads.
    Negate,
    Fused, ///< (a, b, c): llvm.fmuladd.
    Choice ///< (test, then, else): only the one chosen is evaluated.
  };
  Kind Is = Given;
  llvm::Type *Type = nullptr;
  llvm::SmallVector<const Operation *, 3> Operands = {};
  llvm::Value *Source = nullptr;
  Expr Value = {};
  Reference From = {};
  /// Of a read: the statement's points at which it may happen.
  Set Where = {};
};

struct Assignment {
  Reference To;
  const Operation *Value;
};

/// At each point it evaluates all its values, and then writes them in order.
struct Statement {
  Loops Around;
  Set Points;
  /// In program order. Statements at one position run in the order given.
  unsigned Position = 0;
  /// If there is one, nothing happens unless it is true.
  const Operation *When = nullptr;
  llvm::SmallVector<Assignment, 1> Writes = {};
  llvm::DebugLoc Place = {};
  /// As a set of depths: the loops of which it has only the first or last turn.
  unsigned Pinned = 0;

  /// Operands before their users.
  [[nodiscard]] llvm::SmallVector<const Operation *, 16> code() const;
  /// The writes, and then the reads.
  [[nodiscard]] llvm::SmallVector<const Reference *, 8> references() const;
  /// Guesses at the turns of one loop, and at the number of points.
  [[nodiscard]] double trips(unsigned Loop) const {
    return Pinned >> Loop & 1 ? 1 : Around[Loop]->Trips;
  }
  [[nodiscard]] double volume() const;
  /// Whether that loop bounds another, or another bounds it.
  [[nodiscard]] bool isRagged(unsigned Loop) const;
};

struct Nest {
  Nest(ExprContext &Context, uint64_t Budget)
      : Space(Context, Budget), Guard(Context.constant(0)),
        DataBytes(Context.constant(0)) {}

  /// Adds to the guard. False if the result could hardly hold.
  bool require(Expr Condition) { return bool(Guard = allOf(Guard, Condition)); }
  /// An array of T with these subscripts, which are within those ranges.
  Reference temporary(llvm::Type *T, llvm::ArrayRef<Expr> Subscripts,
                      llvm::ArrayRef<std::pair<Expr, Expr>> Ranges);

  Sets Space;
  /// All else holds only under this condition.
  Expr Guard;
  /// The part of the guard that isl knows.
  Set Given;
  Expr DataBytes;
  /// The program's flags let its arithmetic round in more than one way.
  bool Loose = false;
  const llvm::DataLayout *Layout = nullptr;

  std::deque<NestLoop> AllLoops;
  std::deque<Array> Arrays;
  std::deque<Operation> Operations;
  /// By position.
  std::vector<Statement> Statements;
};

/// The number of loops that are around both.
unsigned commonDepth(const Loops &A, const Loops &B);
/// Appends what Root needs, operands first, unless it is there already.
void collect(const Operation *Root,
             llvm::SmallVectorImpl<const Operation *> &Code);

/// Whether the instruction is of a kind that a nest may hold. This is cheap.
bool mayBeInNest(const llvm::Instruction &I);

/// Fills in the nest, or says why the span is not one.
std::optional<Refusal> describeNest(const Span &Code, const Scope &Where,
                                    Summaries &Callees, PointsTo &Pointers,
                                    unsigned For, Nest &Result);

} // namespace heddle::nests

#endif
