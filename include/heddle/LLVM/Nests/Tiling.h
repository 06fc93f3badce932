// How a nest is cut into tiles, and what runs in each. heddle/runtime.h
// explains parts, phases and boxes.
#ifndef HEDDLE_LLVM_NESTS_TILING_H
#define HEDDLE_LLVM_NESTS_TILING_H

#include "heddle/LLVM/Nests/Links.h"
#include "heddle/LLVM/Nests/Scan.h"

namespace heddle {
struct TiledNest;
} // namespace heddle

namespace heddle::nests {

/// What the choices depend on.
struct Target {
  unsigned VectorBytes = 16, Registers = 16;
  /// The cache that each core has to itself.
  uint64_t CacheBytes = 256 << 10;
  /// For tests: tiles of a few points, and every shortcut that is legal.
  bool Tiny = false;
};

/// One axis of a part. No dependence goes backwards on it.
struct Axis {
  struct Position {
    Expr At;
    /// The depth of the statement's loop that it follows, or -1.
    int Loop = -1;
  };
  llvm::SmallDenseMap<const Statement *, Position, 4> Of;
  /// No dependence goes forwards either.
  bool Parallel = false;
  /// The multiples of earlier axes that are added in, by the order found.
  llvm::SmallVector<int64_t, 3> Skew;
  heddle_axis Size{1, 1, 1};

  [[nodiscard]] bool isSkewed() const {
    return llvm::any_of(Skew, [](int64_t Times) { return Times != 0; });
  }
};

/// The innermost loop that runs a statement in a tile.
struct Sweep {
  /// The depth of the statement's loop that it steps, or -1 if there is none.
  int Loop = -1;
  /// On a diagonal, this loop goes back by Slope at each step.
  int Against = -1;
  int64_t Slope = 0;
  /// Its place in the statement's time.
  unsigned Position = 0;
  bool Independent = false, Vectorizes = false;
  /// It keeps to one element that nothing else in it reads.
  bool Accumulates = false;
  /// Each step is to another cache line, so it should be short.
  bool Leaps = false;
  /// If so, it may be unrolled this often and jammed into the loop around it.
  unsigned Jam = 1;
  /// For each point; and the part of that which goes to leaps in large arrays.
  double Cycles = 0, Waits = 0;
};

/// An order for the points of some statements within a tile.
struct Order {
  struct Entry {
    const Statement *Of;
    llvm::SmallVector<Expr, 8> Time;
    Sweep Inner;
  };
  std::vector<Entry> Entries;
  /// Made last. Its points are numbered as the entries are.
  Code Scanned = {};

  [[nodiscard]] double cycles() const;
};

/// Runs a box of `x[i][j] = f(x[i][j], ...)` with Rows by Vectors registers of
/// x, which stay there while the other loops run in their order.
struct Kernel {
  const Statement *Of = nullptr;
  /// Loops, by depth. Across runs through the lanes, and Down through the rows.
  unsigned Across = 0, Down = 0;
  llvm::SmallVector<unsigned, 3> Outer, Steps;
  unsigned Lanes = 1, Vectors = 1, Rows = 1;
  /// The steps and the columns that are packed at a time.
  unsigned Depth = 1, Width = 1;
  /// Values that are computed once into a buffer, in the order of their use.
  llvm::SmallVector<const Operation *, 2> PackedAcross, PackedDown;
  /// Those of PackedAcross that can be computed a vector at a time.
  llvm::SmallPtrSet<const Operation *, 2> InStrips;
  /// It loads vectors from the arrays themselves, so it needs a whole strip.
  bool ReadsStrips = false;
  /// The elements of x in a row of the block lie side by side.
  bool SumsInStrips = false;
  double Cycles = 0;
  /// The box, for each loop.
  llvm::SmallVector<std::pair<Expr, Expr>, 4> Box;

  [[nodiscard]] unsigned columns() const { return Lanes * Vectors; }
  /// The loops that the value depends on, as a set of depths. The running value
  /// of x depends on all of them and on Running.
  [[nodiscard]] unsigned loopsOf(const Operation &Op) const {
    return Uses.at(&Op);
  }
  static constexpr unsigned Running = 1 << MaxDepth;
  llvm::DenseMap<const Operation *, unsigned> Uses;
};

/// Where the kernel's buffers begin, and end, in the memory that it packs into:
/// those of PackedAcross, of PackedDown, and one for a block at the edge.
llvm::SmallVector<uint64_t, 4> packingOffsets(const Kernel &K);

/// Faster code for the boxes that hold just one statement and its own sums.
struct Shortcut {
  struct Obstacle {
    Constraints Holds;
    /// Unless the condition holds, some piece of the box avoids the obstacle,
    /// and cuts on that set of axes lead to it.
    llvm::SmallVector<std::pair<Expr, unsigned>, 4> Ways;
  };
  std::vector<Obstacle> Obstacles;
  /// A box with fewer points is not worth cutting for its sake.
  double LeastPoints = 0;
  const Statement *Of = nullptr;
  /// One of these two.
  std::optional<Kernel> Blocked;
  Order Loops;

  [[nodiscard]] double cycles() const {
    return Blocked ? Blocked->Cycles : Loops.Entries[0].Inner.Cycles;
  }
};

struct Part {
  Members Statements;
  std::vector<Link> Links;
  llvm::SmallVector<Axis, 3> Band;
  std::vector<Shortcut> Shortcuts;
  Order General;
  bool NeedsGeneral = true;
  /// Pieces that cover its points, over the twins of its axes' numbers.
  std::vector<Constraints> Limits;
  /// For all its points, on one thread: with the data in the cache, and not.
  double WarmCycles = 0, Cycles = 0;

  /// The statement that has the most points.
  [[nodiscard]] const Statement &lead() const;
  [[nodiscard]] const Shortcut *shortcutFor(const Statement &S) const;
  /// In the boxes that are not left to a kernel.
  [[nodiscard]] const Sweep &sweepOf(const Statement &S) const;
  /// The axis that follows that loop of the statement.
  [[nodiscard]] const Axis *axisOf(const Statement &S, int Loop) const;
};

struct Phase {
  std::vector<Part> Parts;
  unsigned AxisCount = 0, Spread = 0;
  bool IsWavefront = false;
  std::vector<heddle_phase_wait> Waits;
};

struct Tiling {
  std::vector<Phase> Phases;
  std::vector<Link> Links;
  struct Buffer {
    const Array *Of; ///< Null for the one that kernels pack into.
    Expr Bytes;
    bool Private;
  };
  std::vector<Buffer> Buffers;

  /// For the whole nest on one thread, with the data in the cache and not.
  struct Estimate {
    double Warm = 0, Cold = 0;
  } Original, Tiled;
  /// The part of Tiled.Cold that only one thread can work on.
  double SerialCycles = 0;

  [[nodiscard]] const Part &heaviest() const;
};

/// Chooses the axes, the order within tiles and their size, and estimates the
/// time. Nothing if the budget runs out.
std::optional<Tiling> chooseTiling(Nest &N, const Target &For);
/// Does the rest, which takes longer: loops, limits, waits and buffers.
bool completeTiling(Nest &N, Tiling &Plan);

/// The sizes at which the loops that were made innermost are long enough.
Expr suitableSizes(const Nest &N, const Tiling &Plan);
/// An estimate over the nest's inputs.
Expr cyclesOf(const Nest &N, const Tiling &Plan);
/// For a remark: "tiled 32x512, with a wavefront".
std::string describe(const Tiling &Plan);
void print(llvm::raw_ostream &OS, const Nest &N, const Tiling &Plan);

} // namespace heddle::nests

struct heddle::TiledNest {
  TiledNest(ExprContext &Context, uint64_t Budget) : Model(Context, Budget) {}
  nests::Nest Model;
  nests::Target For;
  nests::Tiling Plan;
};

#endif
