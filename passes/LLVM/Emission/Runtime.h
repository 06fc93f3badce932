// The one place that knows heddle/runtime.h as IR: the tables that describe a
// region, the way into it, and the holds that keep a team open.
#ifndef HEDDLE_PASSES_LLVM_EMISSION_RUNTIME_H
#define HEDDLE_PASSES_LLVM_EMISSION_RUNTIME_H

#include "Labels.h"
#include "heddle/LLVM/Emission/Emit.h"

namespace heddle {

struct LoopFunctions {
  llvm::Function *Advance = nullptr, *Body = nullptr, *Combine = nullptr;
  uint64_t SlotBytes = 0, IterationBytes = 0;
};

/// What a region's table has beyond the heddle_region that it starts with.
struct Descriptor {
  uint32_t Flags = 0;
  llvm::SmallVector<llvm::Constant *, 8> Fields = {};
};

/// The way from the original code to the runtime and back:
///
///   if (work >= threshold) { Fill: ...; if (run()) { Done: ... } }
///   otherwise the original code, which starts at Serial
struct Launch {
  llvm::BasicBlock *Serial = nullptr, *Done = nullptr;
  /// The call to the runtime. Whatever fills the context goes before it.
  llvm::CallInst *Call = nullptr;
  llvm::AllocaInst *Record = nullptr;
  llvm::GlobalVariable *Site = nullptr;
};

class RegionTables {
public:
  /// Compiles the guard.
  RegionTables(llvm::Function &F, const Region &R, const Options &Chosen,
               RegionContext &Context);

  /// Compiles what else the runtime evaluates. Must precede the launch.
  void addLoopNodes(Expr Iterations,
                    llvm::ArrayRef<PrivateBuffer> Private = {});

  /// Splits the block at Before, and stores what the context has so far. Done
  /// is left without a terminator. In a copy of the code, Own gives the values.
  using ValueMap = llvm::function_ref<llvm::Value *(llvm::Value *)>;
  Launch insertLaunch(
      llvm::Instruction &Before, llvm::StringRef Entry,
      ValueMap Own = [](llvm::Value *V) { return V; });

  Descriptor loop(const LoopFunctions &Code, bool HasInner = false);
  Descriptor graph(const GraphRegion &Planned, llvm::Function &Run);
  /// Completes the launch, once the context has all its fields.
  void describe(const Launch &Way, const Descriptor &Tail);

  llvm::Constant *global(llvm::Constant *Contents, const llvm::Twine &Name);
  /// Rows without pointers are the same bytes on every supported target.
  template <typename T>
  llvm::Constant *table(const std::vector<T> &Rows, const llvm::Twine &Name) {
    static_assert(std::has_unique_object_representations_v<T>, "no padding");
    return bytes(
        {reinterpret_cast<const char *>(Rows.data()), Rows.size() * sizeof(T)},
        Name);
  }

private:
  llvm::Constant *header(const Launch &Way, uint32_t ExtraFlags);
  llvm::Constant *bytes(llvm::StringRef Contents, const llvm::Twine &Name);

  llvm::Function &F;
  llvm::Module &M;
  const Region &R;
  const Options &Chosen;
  RegionContext &Context;
  uint32_t Guard, Count = 0;
  Labels Names;
  std::vector<heddle_buffer> Buffers;
};

llvm::CallInst *callRuntime(llvm::IRBuilderBase &B, llvm::StringRef Name,
                            llvm::Type *Result,
                            llvm::ArrayRef<llvm::Value *> Arguments);

/// Drops the attributes that a call to the runtime would make untrue.
void forgetEffects(llvm::Function &F);

/// Keeps the team open from Before to the start of each of the exits.
void insertHold(llvm::Instruction &Before,
                llvm::ArrayRef<llvm::BasicBlock *> Exits);

} // namespace heddle

#endif
