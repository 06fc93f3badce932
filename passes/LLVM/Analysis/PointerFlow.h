// An inclusion-based points-to analysis that tells fields apart. PointsTo runs
// it on a module, and Provenance on one scope and its callees.
#ifndef HEDDLE_PASSES_LLVM_ANALYSIS_POINTERFLOW_H
#define HEDDLE_PASSES_LLVM_ANALYSIS_POINTERFLOW_H

#include "heddle/LLVM/Analysis/Library.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SparseBitVector.h"
#include "llvm/IR/InstrTypes.h"
#include <deque>

namespace heddle {

/// A function is analysed once for each context that its client gives it.
class PointerFlow {
public:
  /// Each is an object and an offset in it.
  using Places = llvm::SparseBitVector<>;

  explicit PointerFlow(const llvm::DataLayout &Layout);
  virtual ~PointerFlow() = default;

  Places of(const llvm::Value *V, unsigned Context);
  /// For a library call: the characters or nodes that it reads, or changes,
  /// beyond its arguments.
  Places behind(const llvm::Value *Call, unsigned Context, bool Changes) const {
    return Behind[Changes].lookup({Call, Context});
  }

protected:
  static constexpr int64_t Anywhere = INT64_MIN;
  /// Among the characters of a string, which hold no pointers.
  static constexpr int64_t Text = INT64_MIN + 1;
  /// The place, and the object, for memory of which nothing is known.
  static constexpr unsigned Unknown = 0;
  /// The same, in bytes that were not stored as a pointer.
  static constexpr unsigned Disguised = 1;

  /// Where pointers were stored, and as what type if that is known.
  using Slot = std::tuple<int64_t, unsigned, const llvm::Metadata *>;
  struct Object {
    const llvm::Value *Name = nullptr;
    unsigned Context = 0;
    llvm::SmallMapVector<int64_t, unsigned, 2> Fields = {};
    llvm::SmallVector<std::pair<Slot, Places>, 0> Contents = {};
    bool Escaped = false;
    /// Only a pointer to its characters has.
    bool TextEscaped = false;
    /// Nobody can change it, whether it escapes or not.
    bool Fixed = false;
    /// It was not made by the code in question, and may hold anything.
    bool Foreign = false;
  };

  /// Where a value points that the analysed code does not compute.
  virtual std::optional<Places> given(const llvm::Value &V,
                                      unsigned Context) = 0;
  /// What stands for Unknown in the instruction's result.
  virtual Places lost(const llvm::Instruction &I, unsigned Context) = 0;
  /// The context in which the call runs its callee, if it ever does.
  virtual std::optional<unsigned> enter(const llvm::CallBase &Call,
                                        const llvm::Function &Callee,
                                        unsigned Context) = 0;
  virtual Places callUnknown(const llvm::CallBase &Call, unsigned Context) = 0;
  /// Whether a foreign object could be one that has escaped.
  virtual bool mayBeOwn(const Object &) const { return false; }

  /// Applies the instruction's effects once.
  void apply(const llvm::Instruction &I, unsigned Context);
  void closeEscapes();

  static Places only(unsigned Place);
  Places startOf(const llvm::Value *Site, unsigned Context,
                 bool Foreign = false);
  Places shifted(const Places &From, int64_t By);
  /// Bytes is 0 for any part of the objects.
  void write(const Places &To, unsigned Bytes, const Places &Stored,
             const llvm::Metadata *Type = nullptr);
  void addTo(Object &Written, Slot Key, const Places &Stored);
  void flow(Places &To, const Places &From) { Changed |= To |= From; }
  void escape(const Places &Lost) { flow(Escaped, Lost); }
  Object &objectOf(unsigned Place) { return Objects[Where[Place].first]; }

  const llvm::DataLayout &Layout;
  /// The contents of Unknown are what others may store in escaped objects.
  std::deque<Object> Objects;
  std::vector<std::pair<unsigned, int64_t>> Where; ///< By place.
  /// A function's entry block stands for its result.
  llvm::DenseMap<std::pair<const llvm::Value *, unsigned>, Places> Values;
  bool Changed = false;
  size_t Work = 0;

private:
  unsigned place(unsigned Object, int64_t Offset);
  Places visitOffset(const llvm::Instruction &I, unsigned Context);
  Places read(const Places &From, unsigned Bytes,
              llvm::function_ref<bool(const llvm::Metadata *Type)> Accepts);
  Places readLinks(const Places &From, llvm::StringRef Pointee);
  void copy(const Places &To, const Places &From, const llvm::Value *Length);
  Places visit(const llvm::Instruction &I, unsigned Context);
  Places visitLoad(const llvm::Instruction &I, unsigned Context);
  void visitStore(const llvm::Instruction &I, unsigned Context);
  Places visitCall(const llvm::CallBase &Call, unsigned Context);
  Places visitLibraryCall(const llvm::CallBase &Call, const LibraryModel &Model,
                          unsigned Context);
  void visitStrings(const llvm::CallBase &Call, const LibraryModel &Model,
                    unsigned Context);
  Places visitNodes(const llvm::CallBase &Call, const LibraryModel &Model,
                    unsigned Context);
  Places known(Places Found, const llvm::Instruction &I, unsigned Context);

  llvm::DenseMap<std::pair<const llvm::Value *, unsigned>, unsigned> Sites;
  llvm::DenseMap<std::pair<const llvm::Value *, unsigned>, Places> Behind[2];
  llvm::DenseMap<unsigned, unsigned> Steps; ///< By place.
  Places Escaped;
};

bool holdsPointer(llvm::Type *T);
/// Whether applying the instruction could make a difference.
bool movesPointers(const llvm::Instruction &I);

} // namespace heddle

#endif
