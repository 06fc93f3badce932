#include "Path.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace heddle::ranges {

Path &PathSet::append(const Path *Before, const Formula *Fact, Logic &Terms) {
  return Steps.emplace_back(
      Path{Before, Before ? Before->Depth + 1 : 0, Fact,
           Before ? Terms.all({Before->Known, Fact}) : Fact});
}

const Path *PathSet::merge(ArrayRef<const Path *> Ways, bool Choose,
                           Logic &Terms) {
  if (Ways.size() == 1)
    return Ways[0];
  const Path *Fork = Ways[0];
  for (const Path *Way : Ways)
    while (Way != Fork)
      if (Way->Depth > Fork->Depth)
        Way = Way->Before;
      else
        Fork = Fork->Before;

  SmallVector<const Formula *, 4> Cases;
  bool Eventful = false, Writes = false, Loops = false;
  for (const Path *Way : Ways) {
    SmallVector<const Formula *, 8> Facts;
    for (; Way != Fork; Way = Way->Before) {
      Facts.push_back(Way->Fact);
      Loops |= Way->Loops;
      Eventful |= Way->Eventful || Way->Does != Path::None || Way->ContentFact;
      Writes |= Way->Writes || Way->Does >= Path::Store;
    }
    std::ranges::reverse(Facts);
    Cases.push_back(Terms.all(Facts));
  }
  Path &Joined =
      append(Fork, Loops && !Choose ? Terms.truth() : Terms.any(Cases), Terms);
  Joined.Loops = Loops;
  Joined.Ways.assign(Ways);
  Joined.Eventful = Eventful;
  Joined.Writes = Writes;
  return &Joined;
}

} // namespace heddle::ranges
