#include "heddle/LLVM/Planning/WindowGraph.h"
#include "heddle/LLVM/Analysis/Holders.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr unsigned MaxRounds = 6;
constexpr size_t MaxAliasSets = 48;

class Builder {
public:
  Builder(const Window &Items, const Scope &Where, Planner &Module,
          unsigned For, LoadSet &Opaque)
      : Items(Items), Where(Where), Opaque(Opaque),
        Values(Module.Callees.context(), Where, Opaque),
        Tests(Module.Callees.context(), Where, Values, Module.Pointers, For) {
    Graph.Guard = Module.Callees.context().constant(0);
    Handled = any_of(Items, [](auto &I) { return I.Failing.MayBeCaught; }) &&
              hasHandlers(Module, *Where.View.F.getParent());
    for (auto [Index, I] : enumerate(Items)) {
      Graph.Nodes.push_back(
          {footprintOf(I.Code, Where, Values, Module.Callees, Opaque),
           {},
           BitVector(Items.size()),
           {}});
      for (const Instruction *Part : I.Code) {
        ItemOf[Part] = Index;
        if (const auto *Marker = dyn_cast<LifetimeIntrinsic>(Part);
            Marker && Marker->getIntrinsicID() == Intrinsic::lifetime_start)
          Births.try_emplace(Marker->getOperand(0), Index);
        if (isNoAliasCall(Part))
          Births.try_emplace(Part, Index);
      }
    }
  }

  /// Fails for good, or adds to Opaque if another round may do.
  std::optional<WindowGraph> build() {
    for (unsigned To = 0; To < Items.size(); ++To) {
      if (Graph.Nodes[To].Print.Does.Barrier)
        return std::nullopt;
      addValueEdges(To);
      for (unsigned From = To; From-- > 0;)
        if (!Graph.Nodes[To].Ancestors[From] && mustFollow(From, To))
          addEdge(From, To);
    }
    if (!avoidErrno() || !checkSteering())
      return std::nullopt;
    describeAliases();
    return std::move(Graph);
  }

private:
  void addEdge(unsigned From, unsigned To) {
    WindowGraph::Node &N = Graph.Nodes[To];
    if (From == To || N.Ancestors[From])
      return;
    N.Predecessors.push_back(From);
    N.Ancestors |= Graph.Nodes[From].Ancestors;
    N.Ancestors.set(From);
  }

  void addValueEdges(unsigned To) {
    for (const Instruction *I : Items[To].Code)
      for (const Value *Operand : I->operands())
        if (auto Source = ItemOf.find(Operand); Source != ItemOf.end())
          addEdge(Source->second, To);
  }

  /// Guard, and that the two never meet. Notes the loads that this rests on.
  Expr separate(Expr Guard, const Access &A, const Access &B, LoadSet &Relied) {
    if (!mayConflict(A, B) || Tests.areDistinct(A, B))
      return Guard;
    if (Tests.isOverBudget())
      return {};
    Relied.insert_range(A.Steering);
    Relied.insert_range(B.Steering);
    Expr Apart = Tests.neverMeet(A, B, Scanning::Allowed);
    // One false hope loses the whole graph, where an edge loses only a little.
    return Apart && haveSameBase(A, B) && typicalValue(Apart) < 0
               ? Expr()
               : allOf(Guard, Apart);
  }

  /// Whether the access is to something that does not exist until after the
  /// item, so that the item's failure paths cannot know of it.
  bool isToLaterObject(const Access &A, unsigned Item) const {
    for (const Access *Part = &A; Part; Part = Part->Holder.get())
      if (auto Birth = Births.find(Part->Object);
          Birth != Births.end() && Birth->second > Item)
        return true;
    return false;
  }

  /// Whether a handler of what From throws must not see To's work. It may see
  /// values change, but its destructors need objects to be where they were.
  bool mustAwaitSuccess(unsigned From, unsigned To) const {
    const FailurePlan &Failing = Items[From].Failing;
    bool Exactly = Handled && (Failing.Does.Fails & LibraryCheck);
    return Failing.MayBeCaught &&
           any_of(Graph.Nodes[To].Print.Accesses, [&](const Access &A) {
             return (Exactly ? A.Writes : mayMovePointers(A)) &&
                    !isToLaterObject(A, From);
           });
  }

  /// A cheap check protects the code after it; a check of a size, the next
  /// allocation and so all that uses it.
  bool protects(unsigned From, unsigned To) const {
    const WindowItem &Check = Items[From];
    if (Check.Heavy || !Check.Failing)
      return false;
    if (Check.Failing.Does.Fails != LibraryThrow)
      return true;
    auto Allocates = [](const WindowItem &I) {
      return any_of(I.Code, isNoAliasCall);
    };
    return Allocates(Items[To]) &&
           none_of(ArrayRef(Items).slice(From, To - From), Allocates);
  }

  bool mustFollow(unsigned From, unsigned To) {
    const Footprint &First = Graph.Nodes[From].Print,
                    &Second = Graph.Nodes[To].Print;
    // Output says that all the work before it is done.
    if (Second.Does.Prints &&
        (Items[From].Heavy || First.Does.Prints || Items[From].Failing))
      return true;
    if (protects(From, To))
      return true;
    if (mustAwaitSuccess(From, To)) {
      if (Items[To].Heavy && Items[From].Heavy && !Graph.Nodes[To].Conflict)
        Graph.Nodes[To].Conflict = Items[From].Failing.Does.failure();
      return true;
    }
    Expr Guard = Graph.Guard;
    LoadSet Relied;
    for (const Access &A : First.Accesses)
      for (const Access &B : Second.Accesses) {
        Guard = separate(Guard, A, B, Relied);
        if (Guard)
          continue;
        if (Items[To].Heavy && !Graph.Nodes[To].Conflict)
          Graph.Nodes[To].Conflict = conflictBetween(A, B, "");
        return true;
      }
    Graph.Guard = Guard;
    Steering.insert_range(Relied);
    return false;
  }

  bool avoidErrno() {
    if (none_of(Graph.Nodes, [](auto &N) { return N.Print.Does.SetsErrno; }))
      return true;
    for (const WindowGraph::Node &N : Graph.Nodes)
      for (const Access &A : N.Print.Accesses) {
        Expr Before = Graph.Guard;
        if (!(Graph.Guard = allOf(Before, missesErrno(A, Before.context()))))
          return false;
        if (Graph.Guard != Before)
          Steering.insert_range(A.Steering);
      }
    return true;
  }

  /// Nothing up to a steering load may overwrite what it reads.
  bool checkSteering() {
    size_t Before = Opaque.size();
    for (size_t Next = 0; Next < Steering.size(); ++Next)
      for (auto [Index, N] : enumerate(Graph.Nodes))
        for (const Access &Read : N.Print.Accesses)
          if (Read.Inst == Steering[Next] && !isStable(Read, Index))
            Opaque.insert(Read.Inst);
    return Opaque.size() == Before;
  }

  bool isStable(const Access &Read, size_t Index) {
    Expr Guard = allOf(Graph.Guard, isAsExpected(Read));
    LoadSet Relied;
    for (const WindowGraph::Node &N :
         ArrayRef(Graph.Nodes).take_front(Index + 1))
      for (const Access &Write : N.Print.Accesses)
        if (Guard)
          Guard = separate(Guard, Write, Read, Relied);
    if (Guard) {
      Graph.Guard = Guard;
      Steering.insert_range(Relied);
    }
    return bool(Guard);
  }

  void describeAliases() {
    MapVector<Value *, SmallVector<Instruction *, 4>> Sets;
    for (Instruction *I : Where.code())
      if (Value *Pointer = getLoadStorePointerOperand(I))
        if (auto Origins = Where.origins(Pointer);
            Origins.size() == 1 &&
            (Sets.size() < MaxAliasSets || Sets.contains(Origins[0])))
          Sets[Origins[0]].push_back(I);
    for (auto [Index, Set] : enumerate(Sets)) {
      Graph.Aliases.Members.push_back(Set.second);
      for (size_t Other = 0; Other < Index; ++Other)
        if (Tests.areDistinct(Sets.begin()[Other].first, Set.first))
          Graph.Aliases.Disjoint.emplace_back(Other, Index);
    }
  }

  const Window &Items;
  const Scope &Where;
  LoadSet &Opaque;
  Translator Values;
  Dependences Tests;
  DenseMap<const Value *, unsigned> ItemOf, Births;
  bool Handled = false;
  LoadSet Steering;
  WindowGraph Graph;
};
} // namespace

std::optional<WindowGraph> findDependences(const Window &Items, Planner &Module,
                                           const FunctionView &View,
                                           unsigned For) {
  std::vector<Instruction *> Code;
  for (const WindowItem &I : Items)
    append_range(Code, I.Code);
  Scope Where(View, std::move(Code));
  LoadSet Opaque;
  for (unsigned Round = 0; Round < MaxRounds; ++Round) {
    size_t Before = Opaque.size();
    std::optional<WindowGraph> Graph =
        Builder(Items, Where, Module, For, Opaque).build();
    if (Opaque.size() == Before)
      return Graph;
  }
  return std::nullopt;
}

} // namespace heddle
