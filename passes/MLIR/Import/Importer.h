// What the parts of the import share. A null result means that an error has
// been reported.
#ifndef HEDDLE_PASSES_MLIR_IMPORT_IMPORTER_H
#define HEDDLE_PASSES_MLIR_IMPORT_IMPORTER_H

#include "heddle/MLIR/Graph.h"
#include "mlir/IR/OpDefinition.h"

namespace heddle::tensors {

class Importer {
public:
  explicit Importer(Graph &G) : G(G) {}

  /// One from the function's own block. In Import.cpp.
  mlir::LogicalResult add(mlir::Operation &Op);
  /// The type that holds such a number: an index is an i64.
  mlir::Type elementFor(mlir::Type Of, mlir::Location Place);
  /// Refuses one that is empty or too large.
  mlir::LogicalResult checkShape(Extents Shape, mlir::Location Place);
  /// Of the batch size. Fails if none will do.
  mlir::LogicalResult require(Index NonNegative, const llvm::Twine &Message,
                              mlir::Location Place);

  Graph &G;
  llvm::DenseMap<mlir::Value, Node *> Tensors;
  llvm::DenseMap<mlir::Value, const Term *> Scalars;

private:
  // In Scalars.cpp.
  mlir::LogicalResult addScalar(mlir::Operation &Op);
  const Term *scalarFor(mlir::Operation &Op);
  const Term *arithmetic(mlir::Operation &Op, TermList Operands);
  const Term *onIndices(llvm::StringRef Name, llvm::ArrayRef<const Term *> Of,
                        mlir::Operation &Op);
  const Term *element(Node *From, llvm::ArrayRef<const Term *> Subscripts);
  mlir::LogicalResult addAssertion(mlir::Operation &Op);
  mlir::LogicalResult addBranch(mlir::Operation &Op);
  /// What the block yields, once its arguments are among the scalars.
  std::optional<TermList> evaluate(mlir::Block &Body);
  /// With the assertions that have been met since Checks was last cleared.
  const Term *checked(const Term *Value);
  std::optional<Indices> sizes(llvm::ArrayRef<mlir::OpFoldResult> All,
                               mlir::Location Place);

  // In Tensors.cpp.
  Node *tensorFor(mlir::Operation &Op);
  Node *constantFor(mlir::Attribute Value, mlir::Location Place);
  Node *filled(mlir::Location Place, Extents Shape, const Term *Value);
  /// Reads at those subscripts, which must be within From.
  const Term *readWithin(Node *From, llvm::ArrayRef<Index> At,
                         mlir::Location Place);
  Node *reshape(Node *From, Extents Shape, mlir::Location Place);
  Node *generate(mlir::Block &Body, Extents Shape, mlir::Location Place);
  Node *slice(mlir::Operation &Op);
  Node *pad(mlir::Operation &Op);
  Node *insert(Node *Piece, Node *Into, Extents Offsets, Extents Strides,
               mlir::Location Place);
  Node *surround(Node *Piece, Extents Offsets, Node *Rest,
                 mlir::Location Place);
  Node *concatenate(llvm::ArrayRef<Node *> Pieces, unsigned Dimension,
                    mlir::Location Place);

  // In Linalg.cpp.
  mlir::LogicalResult addStructured(mlir::Operation &Op);
  Node *resultOf(unsigned Number, llvm::ArrayRef<const Term *> Olds,
                 llvm::ArrayRef<const Term *> Yielded, mlir::Location Place);

  /// Around the operation at hand.
  Indices Loops;
  bool InBody = false;
  /// The condition of the scf.if operations around it.
  const Term *Reached = nullptr;
  llvm::SmallVector<std::pair<const Term *, llvm::StringRef>, 2> Checks;
};

/// Reports it, and returns null.
std::nullptr_t unsupported(mlir::Operation &Op);

} // namespace heddle::tensors

#endif
