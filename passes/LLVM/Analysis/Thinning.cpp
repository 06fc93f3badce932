// Keeps a function's footprint short, by giving up the ranges that are of least
// use first. C++ code follows many pointers that no formula describes.
#include "heddle/LLVM/Analysis/Footprint.h"
#include <set>

using namespace llvm;

namespace heddle {

namespace {
/// Past this many accesses, reads lose their ranges too.
constexpr size_t Plenty = 128;

/// Whether the pointer is one that walks a structure, or is read through one.
bool wanders(Expr Base) {
  const Atom *Root = Base.asAtom();
  if (!Root)
    return !Base;
  if (Root->Is == Atom::Variable)
    return true;
  return Root->Is == Atom::Load &&
         wanders(Root->Operands[0] - Root->Operands[0].constantTerm());
}

void forgetRange(Access &A) {
  A.Address = A.Size = A.Certain = {};
  A.Facts.clear();
  A.Loops.clear();
  if (!isa<Argument, Constant>(A.Object))
    A.Base = {};
  if (A.Holder && wanders(A.Holder->Base)) {
    Access Header = *A.Holder;
    forgetRange(Header);
    A.Holder = std::make_shared<Access>(std::move(Header));
  }
  bool Rests = false;
  for (const Access *Header = A.Holder.get(); Header;
       Header = Header->Holder.get())
    Rests |= Header->Address.has(ExprNode::Loads) ||
             Header->Base.has(ExprNode::Loads) || Header->Address.innermost();
  if (!Rests)
    A.Steering.clear();
}

LoadSet steeringOf(ArrayRef<Access> Accesses) {
  LoadSet All;
  for (const Access &A : Accesses)
    All.insert_range(A.Steering);
  return All;
}

void removeRepeats(std::vector<Access> &Accesses) {
  LoadSet Steering = steeringOf(Accesses);
  std::set<SmallVector<uintptr_t, 12>> Seen;
  erase_if(Accesses, [&](const Access &A) {
    if (Steering.contains(A.Inst))
      return false;
    SmallVector<uintptr_t, 12> Key{uintptr_t(A.Object), A.Reads, A.Writes,
                                   uintptr_t(A.tag())};
    for (Expr E : expressionsOf(A))
      Key.push_back(E.id());
    for (const Access *Header = A.Holder.get(); Header;
         Header = Header->Holder.get())
      Key.push_back(uintptr_t(Header->Object));
    for (const Instruction *Load : A.Steering)
      Key.push_back(uintptr_t(Load));
    // Accumulators and free() are recognized by their instructions.
    Key.push_back(A.Writes && (A.Address || !A.tag()) ? uintptr_t(A.Inst) : 0);
    return !Seen.insert(std::move(Key)).second;
  });
}
} // namespace

void thin(std::vector<Access> &Accesses) {
  for (Access &A : Accesses)
    if (wanders(A.Base) && !A.Certain)
      forgetRange(A);
  removeRepeats(Accesses);
  if (Accesses.size() <= Plenty)
    return;

  // What is written keeps its ranges, and so do the loads that those rest on.
  SmallPtrSet<const Value *, 8> Written;
  for (const Access &A : Accesses)
    if (A.Writes)
      Written.insert(A.Object);
  LoadSet Needed;
  auto IsNeeded = [&](const Access &A) {
    return Written.contains(A.Object) || Needed.contains(A.Inst) ||
           isa<Argument, Constant>(A.Object);
  };
  for (size_t Before = ~size_t(0); Before != Needed.size();) {
    Before = Needed.size();
    for (const Access &A : make_filter_range(Accesses, IsNeeded))
      Needed.insert_range(A.Steering);
  }
  for (Access &A : Accesses)
    if (!IsNeeded(A))
      forgetRange(A);
  removeRepeats(Accesses);
}

} // namespace heddle
