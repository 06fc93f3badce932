// What each instruction of a loop does. Unlike a footprint this goes on past
// input, output and random numbers, also where a callee has them.
#ifndef HEDDLE_LLVM_ANALYSIS_STEPS_H
#define HEDDLE_LLVM_ANALYSIS_STEPS_H

#include "heddle/LLVM/Analysis/SerialPointers.h"
#include "heddle/LLVM/Analysis/Summaries.h"

namespace heddle {

struct StreamUse {
  /// 0 for stdin or stdout. It may be unknown.
  Expr Handle;
  heddle_stream_kind Kind;
  bool Writes;
  LoadSet Steering = {};
};

struct Step {
  std::vector<Access> Shared;
  /// To memory that an iteration makes. These name only their objects.
  std::vector<Access> Private;
  /// Sets of Channel and of FailureWay.
  unsigned Channels = 0, Fails = 0;
  llvm::SmallVector<StreamUse, 1> Streams;
  bool SetsErrno = false;
  uint64_t StackBytes = 0;
  /// Typically, in one run of the scope or one iteration of its loop.
  double Cycles = 0;
  bool Guessed = false;
  std::optional<Refusal> Refused;
};

/// Each callee that has a serial part, as one step in terms of its arguments.
class SerialCallees {
public:
  explicit SerialCallees(Summaries &Callees) : Callees(Callees) {}
  const Step &of(llvm::Function &F);

  /// A cheap first look: why no pipeline could hold the instruction.
  std::optional<Refusal> obstacle(llvm::Instruction &I,
                                  const SerialPointers &Pointers);

  Summaries &Callees;

private:
  Step summarize(llvm::Function &F);

  llvm::DenseMap<const llvm::Function *, std::unique_ptr<Step>> Known;
  unsigned Depth = 0;
};

class StepReader {
public:
  StepReader(const Scope &Where, const SerialPointers &Pointers,
             Translator &Values, SerialCallees &Serial, const LoadSet &Opaque)
      : Where(Where), Pointers(Pointers), Values(Values), Serial(Serial),
        Opaque(Opaque) {}

  Step read(llvm::Instruction &I);
  /// How often the block typically runs, and whether that is a guess.
  std::pair<double, bool> timesOf(const llvm::BasicBlock *BB);

private:
  void readPlain(llvm::Instruction &I, Step &Into);
  void readSerialCall(llvm::CallBase &Call, const SerialCall &Model,
                      Step &Into);
  void readSerialCallee(llvm::CallBase &Call, const Step &Inside, Step &Into);
  void touch(Access A, llvm::Value *Pointer, Step &Into);
  bool isOwn(const Access &A);
  void findRoots(llvm::Instruction &I, Step &Into);

  const Scope &Where;
  const SerialPointers &Pointers;
  Translator &Values;
  SerialCallees &Serial;
  const LoadSet &Opaque;
  /// The same code as a plain run, which creates nothing and so hides nothing.
  std::optional<Scope> Flat;
  std::optional<Translator> FlatValues;
  std::optional<bool> HasLocals;
};

/// A variable whose life starts anew in each iteration, wherever it ends.
bool isRenewed(const llvm::Value *Object, const Scope &Where);
bool isDeallocation(const llvm::Instruction &I);

} // namespace heddle

#endif
