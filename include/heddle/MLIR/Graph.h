// A function on tensors, as the stages see it. Between passes it is kept in the
// operations of Dialect.td.
#ifndef HEDDLE_MLIR_GRAPH_H
#define HEDDLE_MLIR_GRAPH_H

#include "heddle/MLIR/Term.h"
#include "heddle/Schedule/StreamPlan.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Location.h"

namespace heddle::tensors {

constexpr unsigned MaxLoops = 14;

/// How a node's loops are cut into blocks that fit the registers. A loop that
/// is not used is -1.
struct Blocking {
  /// The loop that runs through the lanes of a vector.
  int Across = -1, Lanes = 1;
  /// Two loops that are unrolled. Side is Across, unless that is an inner loop.
  int Down = -1, Rows = 1, Side = -1, Columns = 1;
  /// The blocks of so many of the first loops are numbered, and a task runs a
  /// range of them.
  unsigned Divided = 0;
  /// An estimate for the whole node, at the graph's usual batch size.
  int64_t Cycles = 0;

  [[nodiscard]] int64_t stepOf(int Loop) const {
    return int64_t(Loop == Across ? Lanes : 1) * (Loop == Down ? Rows : 1) *
           (Loop == Side ? Columns : 1);
  }
};

/// How a GPU's blocks share a node's points. A block does a tile at a time.
struct Tiling {
  static constexpr int Threads = 256, Side = 16;

  /// So many of the first loops are shared out. Each thread runs the others.
  int Spread = 0;
  /// A sum of products has the loops of both factors first, then from FirstRow
  /// those of one, and from FirstColumn those of the other. Each thread has so
  /// many rows and columns of a tile. Otherwise it has Rows points.
  int FirstRow = -1, FirstColumn = -1, Rows = 1, Columns = 1;
  /// So many threads share a reduction. They are neighbours, or else the
  /// threads of neighbouring points are.
  int Team = 1, IsNear = 0;

  [[nodiscard]] bool isProduct() const { return FirstRow >= 0; }
};

/// How cuBLAS or cuDNN can compute a node.
struct LibraryCall {
  /// As in heddle/cuda_model.h, but the three tensors' places count elements
  /// from the start of their roots.
  int Kind = 0;
  Indices Numbers;
  /// For each of those: 0 for the result, or 1 or 2 for one of the reads.
  llvm::SmallVector<int32_t, 3> Tensors;
};

/// One of the equal parts of a node, as planned.
struct Slot {
  int64_t Processor = 0, Start = 0;
};

/// A tensor, and how it is computed.
struct Node {
  enum Kind : uint8_t {
    Argument,
    Constant,
    /// At each point of the outer loops, Body goes to the element Into.
    Compute,
    /// A copy of Target's tensor. At each point, Body is added to Target.
    Scatter,
    /// Pieces that fill it without overlapping.
    Assemble
  };
  Kind Is;
  mlir::Type Element;
  Indices Shape;
  mlir::Location Place;

  mlir::ElementsAttr Value = {};
  /// The outer loops, and then those of Body's Reduce.
  Indices Loops = {};
  unsigned Outer = 0;
  const Term *Body = nullptr, *Target = nullptr;
  Indices Into = {};
  struct Piece {
    Node *Of;
    Indices Offsets;
  };
  llvm::SmallVector<Piece, 0> Pieces = {};

  /// It is computed for the sake of its checks.
  bool Kept = false;
  /// In a training step: the forward operations that have been fused into it,
  /// or else the one whose derivative it is part of.
  llvm::SmallVector<int32_t, 2> Origins = {};
  int32_t Mirrors = -1;

  /// Its dimensions in memory, outermost first. Empty means in order.
  llvm::SmallVector<int32_t, 6> Layout = {};
  std::optional<Blocking> Block = {};
  llvm::SmallVector<Slot, 2> Slots = {};
  std::optional<Tiling> Tile = {};
  std::optional<LibraryCall> Library = {};
  /// Within the part of the workspace for tensors that grow as this one does.
  std::optional<int64_t> Offset = {};

  [[nodiscard]] bool isKernel() const { return Is == Compute || Is == Scatter; }
  [[nodiscard]] bool isBackward() const { return Mirrors >= 0; }
  [[nodiscard]] Index elements() const {
    return productOf(Shape, Element.getContext());
  }
  [[nodiscard]] TermList terms() const { return postOrder({Body, Target}); }
  [[nodiscard]] TermList reads() const;
  [[nodiscard]] llvm::SmallVector<Node *, 4> inputs() const;
  /// Of a constant. An i1 takes a byte.
  [[nodiscard]] llvm::ArrayRef<char> bytes() const;
};

/// Something that the batch size must satisfy.
struct Requirement {
  Index NonNegative;
  std::string Message;
  mlir::Location Place;
};

class Graph : public Terms {
public:
  using Terms::Terms;

  Node *add(Node New) {
    return Nodes.emplace_back(&Owned.emplace_back(std::move(New)));
  }
  /// One outer loop for each dimension, and then the inner ones.
  Node *compute(mlir::Location Place, Extents Shape, const Term *Body,
                Extents Inner = {});
  Node *constant(mlir::Location Place, mlir::Type Element, Extents Shape,
                 llvm::ArrayRef<char> Bytes);
  using Terms::constant;
  /// The element that the first loops stand for.
  const Term *readAll(Node *From);
  /// With the same place and the same part in a training step.
  Node *copyOf(Node *From, const Node &For);

  /// Drops the nodes that nothing needs, and puts each after its inputs.
  void tidy();
  [[nodiscard]] std::vector<Node *> kernels() const;
  [[nodiscard]] bool hasBatch() const;
  /// Among those that meet the requirements.
  [[nodiscard]] std::optional<int64_t> nearestBatch(int64_t Wanted) const;
  [[nodiscard]] Index batch() const {
    return mlir::getAffineSymbolExpr(0, Context);
  }
  [[nodiscard]] Index size(int64_t Value) const {
    return mlir::getAffineConstantExpr(Value, Context);
  }
  [[nodiscard]] int64_t usual(Index E) const { return valueAt(E, UsualBatch); }

  std::vector<Node *> Nodes, Arguments, Results;
  std::vector<Requirement> Requirements;
  /// For each of the last results, the argument whose gradient it is.
  llvm::SmallVector<int32_t, 0> Gradients;
  /// A hash of the source. Checkpoints hold it.
  uint64_t Identity = 0;
  /// The batch size that costs are estimated for.
  int64_t UsualBatch = 1;
  /// On a GPU. The tasks are the kernels, in their order.
  StreamPlan Streams;
  /// What the scheduler has to say: in cycles, or for a GPU in microseconds.
  mlir::DictionaryAttr Report;

private:
  std::deque<Node> Owned;
};

int64_t bytesOf(mlir::Type Element);
/// A dimension that depends on the batch size is dynamic.
mlir::RankedTensorType typeOf(const Node &N);
/// Each dynamic dimension is the batch size.
Indices shapeOf(mlir::ShapedType Type);
/// Row-major, in elements.
Index positionOf(llvm::ArrayRef<Index> At, Extents Shape,
                 mlir::MLIRContext *Context);
/// The reverse.
Indices digitsOf(Index Position, Extents Shape);

// Changes to a node's loops, in Loops.cpp.

/// Each old loop becomes an expression over the new ones.
void changeLoops(Graph &G, Node &N, llvm::ArrayRef<Index> With, Extents Loops,
                 unsigned Outer);
/// Order lists the loops to keep, which must be all that have several points.
void reorderLoops(Graph &G, Node &N, llvm::ArrayRef<unsigned> Order);
/// Into two, of which the second has that many points.
void splitLoop(Graph &G, Node &N, unsigned Loop, int64_t Inner);
/// With the one that follows it.
void mergeLoops(Graph &G, Node &N, unsigned Loop);
/// Splits each loop that a subscript divides, where that comes out even.
void splitAtDivisions(Graph &G, Node &N);
/// If the subscripts reach each element of the shape at one point of the loops
/// that they mention: those loops, in terms of the element. Others are null.
std::optional<Indices> invert(llvm::ArrayRef<Index> At, Extents Loops,
                              Extents Shape);

} // namespace heddle::tensors

#endif
