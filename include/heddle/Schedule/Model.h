// The weights of a learned scheduler, and their file.
#ifndef HEDDLE_SCHEDULE_MODEL_H
#define HEDDLE_SCHEDULE_MODEL_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include <vector>

namespace llvm::json {
class Object;
} // namespace llvm::json

namespace heddle {

enum class ModelKind : uint8_t { Gnn, Dqn };

llvm::StringRef modelKindName(ModelKind Kind);

struct Model {
  ModelKind Kind = ModelKind::Gnn;
  /// Layer after layer: its matrix by columns, then its bias.
  std::vector<float> Weights;

  /// The weights that training starts from.
  static Model untrained(ModelKind Kind, uint64_t Seed);
  static const Model &builtIn(ModelKind Kind);
  /// Fails on a file of another version or shape. Errors name the file.
  static llvm::Expected<Model> load(llvm::StringRef Path);

  /// \p ExtraMembers may add to the JSON object, each member after a comma.
  void write(llvm::raw_ostream &OS,
             llvm::function_ref<void()> ExtraMembers = nullptr) const;
};

/// For files that extend a model's, such as checkpoints.
llvm::Expected<llvm::json::Object> readModelFile(llvm::StringRef Path);
llvm::Expected<Model> parseModel(const llvm::json::Object &File);
llvm::Expected<std::vector<float>> parseFloats(const llvm::json::Object &File,
                                               llvm::StringRef Key);
void writeFloats(llvm::raw_ostream &OS, llvm::StringRef Key,
                 llvm::ArrayRef<float> Values);

} // namespace heddle

#endif
