#include "heddle/LLVM/Analysis/SerialPointers.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr unsigned MaxDepth = 8, MaxRoots = 32;
/// The largest of libstdc++'s streams.
constexpr int64_t StreamBytes = 528;

bool returnsIntoFirst(const CallBase &Call) {
  constexpr StringRef Names[] = {"strchr",  "strrchr", "strstr", "strpbrk",
                                 "memchr",  "strcpy",  "stpcpy", "strcat",
                                 "strncpy", "memcpy",  "memmove"};
  return is_contained(Names, Call.getCalledOperand()->getName()) &&
         libraryModel(Call);
}

/// Whether the call may give strtok a new string, itself or further down.
bool mayTokenize(const CallBase &Call, SmallPtrSetImpl<Function *> &Seen) {
  if (std::optional<SerialCall> Model = serialCall(Call))
    return Model->Channels == TokenChannel &&
           !isa<ConstantPointerNull>(Call.getArgOperand(0));
  Function *Callee = Call.getCalledFunction();
  return Callee && Seen.insert(Callee).second &&
         any_of(instructions(Callee), [&](const Instruction &I) {
           const auto *Inner = dyn_cast<CallBase>(&I);
           return Inner && mayTokenize(*Inner, Seen);
         });
}
} // namespace

SerialPointers::SerialPointers(const Scope &Where) : Where(Where) {
  bool Tokenizes = false;
  for (Instruction *I : Where.code()) {
    auto *Call = dyn_cast<CallBase>(I);
    std::optional<SerialCall> Model = Call ? serialCall(*Call) : std::nullopt;
    if (!Model)
      continue;
    if (Model->Text)
      Texts[Call->getArgOperand(*Model->Text)] = Call;
    if (Model->Kind == HEDDLE_STREAM_CXX)
      Streams[streamOf(Call->getArgOperand(0))] |= Model->Channels;
    Tokenizes |= Model->Channels == TokenChannel;
  }
  if (!Tokenizes)
    return;
  for (Instruction *I : Where.code())
    if (auto *Call = dyn_cast<CallBase>(I))
      if (SmallPtrSet<Function *, 8> Seen; mayTokenize(*Call, Seen))
        Tokenizers.push_back(Call);
}

bool SerialPointers::isNeverNull(Value *Text, CallBase &At) const {
  const DominatorTree &DT = Where.View.DT;
  if (const auto *Load = dyn_cast<LoadInst>(Text))
    if (refillerOf(Load->getPointerOperand()))
      return true;
  if (isa<Constant>(Text))
    return !isa<ConstantPointerNull>(Text);
  // A function's callers answer for its arguments.
  if (isa<Argument>(Text) && !Where.loop())
    return true;
  return isKnownNonZero(Text, {At.getDataLayout(), &DT, nullptr, &At}) ||
         any_of(Text->uses(), [&](Use &U) {
           auto *Call = dyn_cast<CallBase>(U.getUser());
           auto Model = Call ? serialCall(*Call) : std::nullopt;
           return Model && Model->Channels == InputChannel &&
                  DT.dominates(Call, &At) &&
                  any_of(Model->Touches, [&](const auto &T) {
                    return T.Argument == U.getOperandNo();
                  });
         });
}

Value *SerialPointers::tokenizedBy(CallBase &Call) const {
  CallBase *First = &Call;
  if (isa<ConstantPointerNull>(Call.getArgOperand(0))) {
    if (Tokenizers.size() != 1 || !serialCall(*Tokenizers[0]) ||
        !Where.View.DT.dominates(Tokenizers[0], &Call))
      return nullptr;
    First = Tokenizers[0];
  }
  Value *Text = First->getArgOperand(0);
  return isNeverNull(Text, *First) ? Text : nullptr;
}

SmallVector<Value *, 2> SerialPointers::rootsOf(Value *Pointer) const {
  SmallVector<Value *, 2> Roots;
  SmallSetVector<Value *, 8> Seen;
  Seen.insert_range(Where.origins(Pointer));
  for (size_t Next = 0; Next < Seen.size(); ++Next) {
    Value *V = Seen[Next], *Source = nullptr;
    auto *Call = dyn_cast<CallBase>(V);
    std::optional<SerialCall> Model = Call ? serialCall(*Call) : std::nullopt;
    if (auto *Load = dyn_cast<LoadInst>(V);
        Load && refillerOf(Load->getPointerOperand()))
      Source = Load->getPointerOperand();
    else if (Model && Model->Channels == TokenChannel)
      Source = tokenizedBy(*Call);
    else if (Model && Model->Returns)
      Source = Call->getArgOperand(*Model->Returns);
    else if (Call && returnsIntoFirst(*Call))
      Source = Call->getArgOperand(0);
    if (Source && Seen.size() < MaxRoots)
      Seen.insert_range(Where.origins(Source));
    else
      Roots.push_back(V);
  }
  return Roots;
}

Value *SerialPointers::streamOf(Value *Pointer) const {
  SmallSetVector<Value *, 8> Seen;
  Value *Found = nullptr;
  Seen.insert(Pointer);
  for (size_t Next = 0; Next < Seen.size(); ++Next) {
    auto *Call = dyn_cast<CallBase>(Seen[Next]);
    std::optional<SerialCall> Model = Call ? serialCall(*Call) : std::nullopt;
    if (auto *Phi = dyn_cast<PHINode>(Seen[Next]); Phi && Where.contains(Phi))
      Seen.insert_range(Phi->incoming_values());
    else if (Model && Model->Kind == HEDDLE_STREAM_CXX && Model->Returns)
      Seen.insert(Call->getArgOperand(0));
    else if (std::exchange(Found, Seen[Next]))
      return Pointer;
  }
  return Found ? Found : Pointer;
}

/// A stream's state lies in a virtual base, so all of that code starts from the
/// pointer to the stream's virtual table.
unsigned SerialPointers::channelsBehind(Value *V, unsigned Depth) const {
  if (Depth == MaxDepth)
    return 0;
  if (auto *Load = dyn_cast<LoadInst>(V)) {
    unsigned Own = Streams.lookup(streamOf(Load->getPointerOperand()));
    return Own ? Own : channelsBehind(Load->getPointerOperand(), Depth + 1);
  }
  if (auto *Phi = dyn_cast<PHINode>(V);
      Phi && Phi->getNumIncomingValues() < 4) {
    unsigned Common = ~0U;
    for (Value *In : Phi->incoming_values())
      Common &= Common ? channelsBehind(In, Depth + 1) : 0;
    return Common;
  }
  auto *Offset = dyn_cast<GEPOperator>(V);
  if (!Offset)
    return 0;
  if (Offset->getNumIndices() == 1 &&
      Streams.contains(streamOf(Offset->getPointerOperand())))
    return channelsBehind(Offset->getOperand(1), Depth);
  return channelsBehind(Offset->getPointerOperand(), Depth);
}

unsigned SerialPointers::channelsOfInline(Instruction &I) const {
  if (Streams.empty() || I.isVolatile() || I.isAtomic())
    return 0;
  if (isa<LoadInst, StoreInst>(I))
    return channelsBehind(isa<LoadInst>(I) ? &I : I.getOperand(1), 0);
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || Call->arg_empty())
    return 0;
  StringRef Name = Call->getCalledOperand()->getName();
  bool IsMember = Call->isIndirectCall()
                      ? Call->getType()->isIntegerTy(8) && Call->arg_size() == 2
                      : Name.starts_with("_ZNKSt5ctypeIcE") ||
                            Name.contains("St9basic_iosIcSt11char_traitsIcEE5");
  return IsMember ? channelsBehind(Call->getArgOperand(0), 0) : 0;
}

unsigned SerialPointers::channelsAt(const Value *Object, Value *Pointer) const {
  unsigned Channels = 0;
  for (auto [Stream, Own] : Streams) {
    if (stripOffsets(Stream) != Object)
      continue;
    std::optional<int64_t> Distance =
        Pointer ? Pointer->getPointerOffsetFrom(Stream,
                                                Where.View.F.getDataLayout())
                : std::nullopt;
    if (!Distance || (*Distance >= 0 && *Distance < StreamBytes))
      Channels |= Own;
  }
  return Channels;
}

} // namespace heddle
