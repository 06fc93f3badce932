#include "LoopOrder.h"
#include "Costs.h"

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

void dropUnitLoops(Graph &G, Node &N) {
  SmallVector<unsigned, 8> Kept;
  for (auto [Loop, Extent] : enumerate(N.Loops))
    if (asConstant(Extent) != 1)
      Kept.push_back(Loop);
  reorderLoops(G, N, Kept);
}

bool isPrivate(const Node &N, unsigned Loop) {
  return !N.Target || any_of(N.Target->At, [&](Index Subscript) {
    return loopsIn(Subscript) == 1U << Loop &&
           strideOf(Subscript, Loop).value_or(0) != 0;
  });
}

void sortLoops(Graph &G, const Storage &Memory, Node &Kernel, const Node *As,
               int &Across) {
  Index Result = Memory.resultAddress(Kernel, As), Input;
  const Term *Reduce = Kernel.Body->Reduction;
  std::pair<bool, int64_t> Largest;
  for (const Term *T : postOrder(Reduce ? Reduce->summand() : nullptr))
    if (T->Is == Term::Read && T->Loops >> Kernel.Outer)
      if (std::pair Own(T->From->Is != Node::Constant,
                        G.usual(T->From->elements()));
          Own > Largest) {
        Largest = Own;
        Input = Memory.addressOf(T->From, T->At, Kernel.Loops);
      }
  auto Key = [&](unsigned Loop) {
    bool IsInner = Loop >= Kernel.Outer;
    Index Address = IsInner ? Input : Result;
    return std::tuple(IsInner,
                      IsInner ? int(Loop) == Across : !isPrivate(Kernel, Loop),
                      Address ? -std::abs(stepOf(G, Address, Loop)) : 0, Loop);
  };
  auto Order = to_vector<8>(seq<unsigned>(Kernel.Loops.size()));
  sort(Order, [&](unsigned A, unsigned B) { return Key(A) < Key(B); });
  if (Across >= 0)
    Across = int(find(Order, unsigned(Across)) - Order.begin());
  reorderLoops(G, Kernel, Order);
}

Node *cutSum(Graph &G, Node &N, int64_t Parts) {
  Index First = N.Loops[N.Outer];
  Index Sums = productOf(ArrayRef(N.Loops).take_front(N.Outer), G.Context);
  std::optional<int64_t> Length = asConstant(First);
  while (Length && *Length % Parts)
    --Parts;
  Linear Each = Linear::of(First);
  if (Length ? Parts < 2
             : Each.Constant || Each.Terms.size() > 1 ||
                   Each.Terms[0].first != G.batch() || growthOf(Sums).Power)
    return nullptr;
  splitLoop(G, N, N.Outer, Length ? *Length / Parts : Each.Terms[0].second);

  const Term *Reduce = N.Body->Reduction;
  const Term &Next = *Reduce->nexts()[0];
  Node *Partial = G.add({Node::Compute, Reduce->Type, {}, N.Place});
  Partial->Mirrors = N.Mirrors;
  Partial->Origins = N.Origins;
  Partial->Loops = N.Loops;
  Partial->Outer = N.Outer + 1;
  Partial->Body = G.reduce(G.constant(identityOf(Next)), &Next);
  Partial->Into = loopsFrom(0, N.Outer + 1, G.Context);
  N.Loops.truncate(N.Outer + 1);
  Partial->Shape = N.Loops;
  for (Indices *List : {&Partial->Into, &Partial->Shape})
    std::rotate(List->begin(), List->end() - 1, List->end());
  N.Body =
      G.replace(N.Body, Reduce,
                G.reduce(Reduce->firsts(),
                         G.op(Next.Name, {G.carried(0, Next.Type),
                                          G.read(Partial, Partial->Into)})));
  return Partial;
}

} // namespace heddle::tensors
