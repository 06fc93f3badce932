// Footprints as data: merging, walking and printing.
#include "heddle/LLVM/Analysis/Footprint.h"
#include "heddle/LLVM/Analysis/SourceText.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace heddle {

void Effects::add(const Effects &Other) {
  if (!Barrier)
    Barrier = Other.Barrier;
  if (!Prints)
    Prints = Other.Prints;
  if (!Throws)
    Throws = Other.Throws;
  // The later ways are the harder ones to allow for.
  if (!Aborts || (Other.Fails & HeldBack) > (Fails & HeldBack))
    Aborts = Other.Aborts;
  Fails |= Other.Fails;
  SetsErrno |= Other.SetsErrno;
  DisturbsTeam |= Other.DisturbsTeam;
  StackBytes = std::max(StackBytes, Other.StackBytes);
}

Effects Effects::ofFailure(unsigned Ways, const Instruction &Cause) {
  return {.Throws = Ways & (LibraryThrow | LibraryCheck) ? &Cause : nullptr,
          .Aborts = Ways & HeldBack ? &Cause : nullptr,
          .Fails = Ways & ~NeverHappens};
}

std::optional<Refusal> Effects::failure() const {
  if (Fails & Unforeseen)
    return Refusal{"UnknownCall",
                   "a call through a pointer" + placeOf(*Aborts) +
                       " may reach a function from another file",
                   "create the objects in this file, or use -flto"};
  if (Aborts)
    return Refusal{"EarlyExit",
                   (Fails & Jump       ? "it may exit or jump away"
                    : Fails & OwnThrow ? "it may throw"
                                       : "it may abort") +
                       placeOf(*Aborts),
                   "check for the error outside this code"};
  if (Throws)
    return Refusal{"Exception", "a call may throw" + placeOf(*Throws)};
  return std::nullopt;
}

MDNode *Access::tag() const {
  return Owns ? nullptr : Inst->getMetadata(LLVMContext::MD_tbaa);
}

void rewrite(Access &A, function_ref<Expr(Expr)> Replace) {
  for (Expr *E : {&A.Base, &A.Address, &A.Size, &A.Certain, &A.Surprise})
    *E = Replace(*E);
  for (Expr &Fact : A.Facts)
    Fact = Replace(Fact);
  if (A.Holder) {
    Access Header = *A.Holder;
    rewrite(Header, Replace);
    A.Holder = std::make_shared<Access>(std::move(Header));
  }
}

void forEachAtom(ArrayRef<Expr> Roots, function_ref<void(const Atom &)> Visit) {
  SmallPtrSet<const Atom *, 16> Seen;
  SmallVector<Expr, 16> Pending(Roots);
  while (!Pending.empty()) {
    Expr E = Pending.pop_back_val();
    if (!E)
      continue;
    for (const Term &T : E.terms())
      for (const Atom *A : T.Factors)
        if (Seen.insert(A).second) {
          Visit(*A);
          append_range(Pending, A->Operands);
          Pending.append({A->Lower, A->Upper});
        }
  }
}

SmallVector<Expr, 8> expressionsOf(const Access &A) {
  SmallVector<Expr, 8> All{A.Base, A.Address, A.Size, A.Certain, A.Surprise};
  append_range(All, A.Facts);
  if (A.Address)
    for (const Atom *Counter : A.Loops)
      All.push_back(A.Address.context().of(Counter));
  for (const Access *Header = A.Holder.get(); Header;
       Header = Header->Holder.get())
    All.append({Header->Base, Header->Address});
  return All;
}

void Footprint::forEachAtom(function_ref<void(const Atom &)> Visit) const {
  SmallVector<Expr, 64> All;
  for (const Access &A : Accesses)
    append_range(All, expressionsOf(A));
  heddle::forEachAtom(All, Visit);
}

uint64_t frameBytes(ArrayRef<Instruction *> Code) {
  uint64_t Bytes = 256;
  for (const Instruction *I : Code)
    if (const auto *Local = dyn_cast<AllocaInst>(I))
      Bytes = SaturatingAdd(Bytes, bytesOf(*Local));
  return Bytes;
}

std::string describe(const Access &A) {
  std::string Name = accessedText(*A.Inst);
  std::string Text = (A.Writes ? "the write of " : "the read of ") +
                     (Name.empty() ? describe(*A.Object) : "'" + Name + "'") +
                     placeOf(*A.Inst);
  if (A.Inst != A.Site)
    Text += " (in '" + sourceName(*A.Inst->getFunction()) + "')";
  return Text;
}

raw_ostream &operator<<(raw_ostream &OS, const Footprint &Print) {
  for (const Access &A : Print.Accesses) {
    OS << (!A.Writes ? "  reads " : A.Reads ? "  updates " : "  writes ");
    A.Object->printAsOperand(OS, /*PrintType=*/false);
    if (A.Address && A.Size)
      OS << " at " << A.Address - A.Base << ", " << A.Size << " bytes";
    for (Expr Fact : A.Facts)
      OS << ", " << Fact << " >= 0";
    if (A.Holder)
      OS << ", owned by " << A.Holder->Address;
    OS << '\n';
  }
  Print.forEachAtom([&](const Atom &A) {
    if (A.Upper)
      OS << "  " << A.Upper.context().of(&A) << " <= " << A.Upper << '\n';
    if (A.Lower)
      OS << "  " << A.Lower.context().of(&A) << " >= " << A.Lower << '\n';
  });
  if (Print.Does.Barrier)
    OS << "  barrier: " << Print.Does.Barrier->Reason << '\n';
  if (std::optional<Refusal> Failure = Print.Does.failure())
    OS << "  fails: " << Failure->Reason << '\n';
  if (Print.Does.SetsErrno)
    OS << "  sets errno\n";
  if (Print.Does.Prints)
    OS << "  prints\n";
  return OS << "  cycles " << Print.Takes.Cycles
            << (Print.Takes.Guessed ? " (guessed)\n" : "\n");
}

} // namespace heddle
