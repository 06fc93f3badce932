#include "heddle/LLVM/Analysis/Speculation.h"
#include "heddle/LLVM/Analysis/Barriers.h"
#include "heddle/LLVM/Analysis/SerialCalls.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle {

namespace {
bool canPutBack(const SerialCall &Model) {
  return !(Model.Channels & (OutputChannel | TokenChannel)) && !Model.Text &&
         Model.Kind == HEDDLE_STREAM_FILE;
}

class Search {
public:
  Search(bool MayDraw, Summaries &Callees)
      : MayDraw(MayDraw), Callees(Callees) {}

  std::optional<Refusal> visit(const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    if (++Size > MaxSpeculatedInstructions)
      return Refusal{"Budget", "it is too large to run ahead of its exit"};
    if (hasLooseRounding(I))
      return refuse(I, "an operation that may round otherwise in a copy");
    if (const auto *Local = dyn_cast<AllocaInst>(&I);
        Local && !Local->isStaticAlloca())
      return refuse(I, "an array of variable length");
    if (!Call || checkedModel(*Call, MayDraw))
      return std::nullopt;
    Function *Callee = inlinableCallee(*Call);
    if (!Callee || Callees.isRecursive(*Callee) ||
        Callees.view(*Callee).Failures.catches())
      return refuse(I, Call->getCalledFunction()
                           ? "the call of '" +
                                 sourceName(*Call->getCalledFunction()) + "'"
                           : "a call through a pointer");
    for (const Instruction &Inner : instructions(*Callee))
      if (!Callees.view(*Callee).Failures.isCold(Inner.getParent()))
        if (std::optional<Refusal> Why = visit(Inner))
          return Why;
    return std::nullopt;
  }

private:
  static Refusal refuse(const Instruction &I, const std::string &What) {
    return {"EarlyExit", "it may leave early, and " + What + placeOf(I) +
                             " cannot be tried ahead of that"};
  }

  bool MayDraw;
  Summaries &Callees;
  size_t Size = 0;
};
} // namespace

std::optional<LibraryModel> checkedModel(const CallBase &Call, bool MayDraw) {
  std::optional<LibraryModel> Model;
  if (std::optional<SerialCall> Serial = serialCall(Call)) {
    if (Serial->Channels == 0 || (MayDraw && canPutBack(*Serial)))
      Model = LibraryModel{Serial->Touches};
  } else if (isa<IntrinsicInst>(Call) && !isa<MemIntrinsic>(Call)) {
    if (!ownEffects(Call).Barrier)
      Model.emplace();
  } else if (!knownCallee(Call)) {
    Model = libraryModel(Call);
  }
  // The first stage only walks from one element of a container to the next.
  if (!Model || Model->Prints || Model->Comparator || Model->Handles ||
      (Model->Throws && !Call.doesNotThrow()) || Call.doesNotReturn() ||
      Model->Allocates || Call.returnDoesNotAlias() ||
      (Model->Links && (!MayDraw || Model->Links->Changes)) ||
      any_of(Model->Strings, [](auto &Text) { return Text.Changes; }) ||
      any_of(Model->Touches, [](auto &T) { return T.Writes && !T.Bytes; }))
    return std::nullopt;
  // These divide.
  if (Call.getCalledOperand()->getName().ends_with("div"))
    return std::nullopt;
  return Model;
}

Function *inlinableCallee(const CallBase &Call) {
  Function *Callee = knownCallee(Call);
  auto Agrees = [&](StringRef Name) {
    return Callee->getFnAttribute(Name) ==
           Call.getFunction()->getFnAttribute(Name);
  };
  // A body that is only lent describes the function without being it.
  return Callee && !Callee->isDeclarationForLinker() && !Callee->isVarArg() &&
                 !Callee->hasFnAttribute(Attribute::StrictFP) &&
                 Agrees("target-features") && Agrees("denormal-fp-math") &&
                 isInlineViable(*Callee).isSuccess()
             ? Callee
             : nullptr;
}

std::optional<Refusal> findUncheckable(ArrayRef<Instruction *> Code,
                                       bool MayDraw, Summaries &Callees) {
  Search Walk(MayDraw, Callees);
  for (const Instruction *I : Code)
    if (std::optional<Refusal> Why = Walk.visit(*I))
      return Why;
  return std::nullopt;
}

} // namespace heddle
