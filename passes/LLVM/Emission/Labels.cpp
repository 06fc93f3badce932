#include "Labels.h"
#include "heddle/LLVM/Analysis/Refusal.h"
#include "heddle/Schedule/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/Path.h"
#include <map>

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxNames = 4;

/// What a test is about. It is worded as the cause of its failure.
std::string explain(Expr Test) {
  SmallVector<std::string, MaxNames> Pointers;
  SmallPtrSet<const Value *, MaxNames> Seen;
  bool Lists = false;
  Test.anyAtom([&](const Atom &A) {
    Lists |= A.Is == Atom::Apart;
    if (A.Is == Atom::Value && A.Source->getType()->isPointerTy() &&
        Seen.insert(A.Source).second && Pointers.size() < MaxNames)
      if (std::string Name = describe(*A.Source); !is_contained(Pointers, Name))
        Pointers.push_back(Name);
    return false;
  });
  llvm::sort(Pointers);
  std::string Names = Pointers.empty() ? "" : ": " + join(Pointers, ", ");
  if (Lists)
    return "addresses repeat, or are too many to list" + Names;
  if (Test.has(ExprNode::Scans))
    return "indices reach other data, or are too many to scan" + Names;
  return (Seen.size() > 1 ? "memory may overlap" : "a size does not suit") +
         Names;
}
} // namespace

Labels::Labels(const Function &F, const DebugLoc &Place, StringRef Key) {
  if (Place)
    Text = (sys::path::filename(Place->getFilename()) + ":" +
            Twine(Place.getLine()) + " ")
               .str();
  Text = printable(Text + sourceName(F)) + '\0';
  add(HEDDLE_LABEL_KEY, Key);
}

void Labels::add(heddle_label Letter, StringRef Words) {
  Text += char(Letter) + printable(Words) + '\0';
}

void Labels::addTests(Expr Guard, RegionContext &Context) {
  std::map<std::string, std::string> Nodes;
  // The guard's table has a node for each of these already.
  SmallVector<Expr, 8> Parts{Guard};
  if (const Atom *A = Guard.asAtom(); A && A->Is == Atom::All)
    Parts.assign(A->Operands);
  for (Expr Test : Parts) {
    if (Test.asConstant())
      continue;
    std::string Words = explain(Test);
    if (Nodes.size() >= HEDDLE_MAX_TESTS - 1 && !Nodes.contains(Words))
      Words = "another test";
    Nodes[Words] += utostr(Context.node(Test)) + ",";
  }
  for (const auto &[Words, Numbers] : Nodes)
    add(HEDDLE_LABEL_TEST, Numbers + Words);
}

} // namespace heddle
