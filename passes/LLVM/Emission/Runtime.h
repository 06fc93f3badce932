// The one place that knows heddle/runtime.h as IR: the tables that describe a
// region, the way into it, and the holds that keep a team open.
#ifndef HEDDLE_PASSES_LLVM_EMISSION_RUNTIME_H
#define HEDDLE_PASSES_LLVM_EMISSION_RUNTIME_H

#include "Context.h"
#include "heddle/LLVM/Emission/Emit.h"

namespace heddle {

struct LoopFunctions {
  llvm::Function *Advance = nullptr, *Body = nullptr, *Combine = nullptr;
  uint64_t SlotBytes = 0, IterationBytes = 0;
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
  /// is left without a terminator.
  Launch insertLaunch(llvm::Instruction &Before, bool IsLoop);

  /// These complete the launch, once the context has all its fields.
  void describeLoop(const Launch &Way, const LoopFunctions &Code,
                    bool HasInner = false);
  void describeGraph(const Launch &Way, const StepTables &Steps,
                     llvm::Function &Run);

private:
  llvm::Constant *header(const Launch &Way, uint32_t ExtraFlags);
  void complete(const Launch &Way, llvm::ArrayRef<llvm::Constant *> Fields);
  llvm::Constant *global(llvm::Constant *Contents, const llvm::Twine &Name);
  template <typename T>
  llvm::Constant *table(const std::vector<T> &Rows, const llvm::Twine &Name);

  llvm::Function &F;
  llvm::Module &M;
  const Region &R;
  const Options &Chosen;
  RegionContext &Context;
  uint32_t Guard, Count = 0;
  std::vector<heddle_buffer> Buffers;
};

/// Keeps the team open from Before to the start of each of the exits.
void insertHold(llvm::Instruction &Before,
                llvm::ArrayRef<llvm::BasicBlock *> Exits);

} // namespace heddle

#endif
