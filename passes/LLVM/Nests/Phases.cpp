// Fusion, tile by tile. The heaviest part keeps the axes that suit it, and
// takes in the parts that it exchanges data with, if they can follow those
// axes.
#include "Choices.h"
#include "llvm/ADT/BitVector.h"

using namespace llvm;

namespace heddle::nests {

namespace {
/// Parallel axes with fewer points than this are not worth sharing out.
constexpr double FewPoints = 16;
/// A part with this share of the seed's time has a say in the size of tiles.
constexpr double HeavyShare = 0.25, MaxMisfit = 4;
constexpr int64_t MaxReach = 1024;

class Fuser {
public:
  Fuser(std::vector<Part> Parts, ArrayRef<Link> Links, Sets &Space);
  std::vector<Phase> run();

private:
  struct Group {
    SmallVector<size_t, 4> Numbers;
    unsigned AxisCount = 0, Spread = 0;
    bool IsWavefront = false;
  };
  Group seed(size_t Number);
  bool isAdjacent(const Group &G, size_t Number) const;
  bool follows(const Group &G, unsigned Shared, size_t Number, const Axis &Own);
  void narrowFor(Group &G, size_t Number);
  bool absorb(Group &G, size_t Number);
  void tie(size_t A, size_t B);

  std::vector<Part> Parts;
  ArrayRef<Link> Links;
  Sets &Space;
  DenseMap<const Statement *, size_t> Owners;
  /// By part: those that must come before it or with it.
  std::vector<BitVector> Needs;
};

Fuser::Fuser(std::vector<Part> All, ArrayRef<Link> Links, Sets &Space)
    : Parts(std::move(All)), Links(Links), Space(Space),
      Needs(Parts.size(), BitVector(Parts.size())) {
  for (auto [Number, P] : enumerate(Parts)) {
    Needs[Number].set(Number);
    for (const Statement *S : P.Statements)
      Owners[S] = Number;
  }
  for (const Link &L : Links)
    tie(Owners[L.From], Owners[L.To]);
}

/// Makes B need A.
void Fuser::tie(size_t A, size_t B) {
  for (BitVector &Each : Needs)
    if (Each[B])
      Each |= Needs[A];
}

Fuser::Group Fuser::seed(size_t Number) {
  Part &P = Parts[Number];
  const Statement &Lead = P.lead();
  double Points = 1;
  unsigned Parallel = 0;
  for (const Axis &A : P.Band)
    if (A.Parallel) {
      Points *= Lead.Around[A.Of.at(&Lead).Loop]->Extent;
      ++Parallel;
    }
  Group G{{Number}, unsigned(P.Band.size())};
  G.IsWavefront = Points < FewPoints && P.Band.size() - Parallel >= 2;
  G.Spread = G.IsWavefront ? 1 : Parallel;
  Axis *Front = P.Band.begin();
  for (Axis &A : P.Band)
    if (A.Parallel != G.IsWavefront)
      Front = std::rotate(Front, &A, &A + 1);
  return G;
}

/// It has a link to the group, and nothing else has to run between the two.
bool Fuser::isAdjacent(const Group &G, size_t Number) const {
  size_t Seed = G.Numbers[0];
  auto IsMember = [&](size_t Each) { return is_contained(G.Numbers, Each); };
  for (size_t Other = 0; Other < Parts.size(); ++Other)
    if (Other != Number && !IsMember(Other) &&
        ((Needs[Other][Seed] && Needs[Number][Other]) ||
         (Needs[Other][Number] && Needs[Seed][Other])))
      return false;
  return any_of(Links, [&](const Link &L) {
    size_t From = Owners.at(L.From), To = Owners.at(L.To);
    return (From == Number && IsMember(To)) || (To == Number && IsMember(From));
  });
}

bool Fuser::follows(const Group &G, unsigned Shared, size_t Number,
                    const Axis &Own) {
  bool IsParallel = Shared < G.Spread && !G.IsWavefront;
  const Part &Seed = Parts[G.Numbers[0]];
  double Ratio = double(Own.Size.size) / Seed.Band[Shared].Size.size;
  if ((IsParallel && !Own.Parallel) ||
      (Parts[Number].WarmCycles > HeavyShare * Seed.WarmCycles &&
       (Ratio > MaxMisfit || Ratio < 1 / MaxMisfit)))
    return false;
  bool Touches = false;
  for (const Link &L : Links) {
    size_t From = Owners.at(L.From), To = Owners.at(L.To);
    if (!is_contained(G.Numbers, From == Number ? To : From) ||
        (From != Number && To != Number))
      continue;
    auto At = [&](const Statement *S) {
      size_t Owner = Owners.at(S);
      return (Owner == Number ? Own : Parts[Owner].Band[Shared]).Of.at(S).At;
    };
    Expr Distance = L.distance(Space, At(L.From), At(L.To));
    std::optional<int64_t> Least = L.Pairs.least(Distance);
    if (Least.value_or(-1) < 0 || (IsParallel && L.Pairs.most(Distance) != 0))
      return false;
    Touches |= Least == 0;
  }
  return Touches;
}

/// Gives up the parallel axes that the part cannot follow, if that keeps a
/// large temporary array within the tiles.
void Fuser::narrowFor(Group &G, size_t Number) {
  const Part &Seed = Parts[G.Numbers[0]];
  const Statement &Lead = Seed.lead();
  const Array *Sums = Lead.Writes[0].To.To;
  if (G.IsWavefront || Sums->Is != Array::Temporary ||
      Sums->Ranges.size() < 2 ||
      none_of(Parts[Number].lead().references(),
              [&](const Reference *R) { return R->To == Sums; }))
    return;
  SmallVector<unsigned, 4> Kept;
  double Points = 1;
  for (unsigned Shared = 0; Shared < G.Spread; ++Shared)
    if (any_of(Parts[Number].Band, [&](const Axis &Own) {
          return follows(G, Shared, Number, Own);
        })) {
      Kept.push_back(Shared);
      Points *= Lead.trips(Seed.Band[Shared].Of.at(&Lead).Loop);
    }
  if (Kept.size() == G.Spread || Points < 8 * FewPoints)
    return;
  for (size_t Member : G.Numbers)
    for (auto [To, From] : enumerate(Kept)) {
      Axis *Band = Parts[Member].Band.begin();
      std::rotate(Band + To, Band + From, Band + From + 1);
    }
  G.AxisCount = G.Spread = Kept.size();
}

bool Fuser::absorb(Group &G, size_t Number) {
  if (!isAdjacent(G, Number))
    return false;
  narrowFor(G, Number);
  SmallVector<Axis, 3> Band = Parts[Number].Band;
  unsigned Shared = 0;
  for (; Shared < std::min<size_t>(G.AxisCount, Band.size()); ++Shared) {
    auto *Match =
        std::find_if(Band.begin() + Shared, Band.end(), [&](Axis &Own) {
          return follows(G, Shared, Number, Own);
        });
    if (Match == Band.end())
      break;
    std::rotate(Band.begin() + Shared, Match, Match + 1);
  }
  // A serial seed would make a parallel part serial.
  if (Shared < G.Spread + G.IsWavefront || (!G.Spread && !Band.empty()))
    return false;
  Parts[Number].Band = std::move(Band);
  G.AxisCount = Shared;
  tie(Number, G.Numbers[0]);
  tie(G.Numbers[0], Number);
  G.Numbers.push_back(Number);
  return true;
}

std::vector<Phase> Fuser::run() {
  auto Left = to_vector(seq(Parts.size()));
  sort(Left, [&](size_t A, size_t B) {
    return std::pair(-Parts[A].WarmCycles, A) <
           std::pair(-Parts[B].WarmCycles, B);
  });
  std::vector<Group> Groups;
  while (!Left.empty()) {
    Group &G = Groups.emplace_back(seed(Left[0]));
    Left.erase(Left.begin());
    for (size_t Before = 0;
         std::exchange(Before, G.Numbers.size()) != G.Numbers.size();)
      erase_if(Left, [&](size_t Number) { return absorb(G, Number); });
  }
  // What a group needs includes all that those before it need.
  sort(Groups, [&](const Group &A, const Group &B) {
    auto Key = [&](const Group &G) {
      return std::tuple(Needs[G.Numbers[0]].find_last(),
                        Needs[G.Numbers[0]].count(), G.Numbers[0]);
    };
    return Key(A) < Key(B);
  });
  std::vector<Phase> Phases;
  for (Group &G : Groups) {
    Phase &New = Phases.emplace_back(
        Phase{{}, G.AxisCount, G.Spread, G.IsWavefront, {}});
    for (size_t Number : drop_begin(G.Numbers))
      for (unsigned Shared = 0; Shared < G.AxisCount; ++Shared)
        Parts[Number].Band[Shared].Size = Parts[G.Numbers[0]].Band[Shared].Size;
    sort(G.Numbers);
    for (size_t Number : G.Numbers)
      New.Parts.push_back(std::move(Parts[Number]));
  }
  return Phases;
}

const Part *partOf(const Phase &Within, const Statement *S) {
  for (const Part &P : Within.Parts)
    if (is_contained(P.Statements, S))
      return &P;
  return nullptr;
}

std::optional<heddle_phase_wait> waitFor(const Phase &Earlier, const Phase &Own,
                                         ArrayRef<Link> Links, Sets &Space) {
  SmallVector<const Link *, 4> Between;
  for (const Link &L : Links)
    if (partOf(Earlier, L.From) && partOf(Own, L.To))
      Between.push_back(&L);
  if (Between.empty())
    return std::nullopt;
  heddle_phase_wait Wait{};
  fill(Wait.axes, -1);
  for (unsigned Theirs = 0; Theirs < Earlier.Spread; ++Theirs)
    for (unsigned Mine = 0; Mine < Own.Spread && Wait.axes[Theirs] < 0;
         ++Mine) {
      int64_t Least = MaxReach, Most = -MaxReach;
      for (const Link *L : Between) {
        Expr Distance = L->distance(
            Space, partOf(Earlier, L->From)->Band[Theirs].Of.at(L->From).At,
            partOf(Own, L->To)->Band[Mine].Of.at(L->To).At);
        Least = std::min(Least, L->Pairs.least(Distance).value_or(-MaxReach));
        Most = std::max(Most, L->Pairs.most(Distance).value_or(MaxReach));
      }
      if (Least > -MaxReach && Most < MaxReach && Most - Least < MaxReach / 8) {
        Wait.axes[Theirs] = int32_t(Mine);
        Wait.least[Theirs] = int32_t(Least);
        Wait.most[Theirs] = int32_t(Most);
      }
    }
  return Wait;
}
} // namespace

std::vector<Phase> formPhases(std::vector<Part> Parts, ArrayRef<Link> Links,
                              Sets &Space) {
  return Fuser(std::move(Parts), Links, Space).run();
}

void findWaits(std::vector<Phase> &Phases, ArrayRef<Link> Links, Sets &Space) {
  for (auto [Number, Own] : enumerate(Phases))
    for (uint32_t Earlier = 0; Earlier < Number; ++Earlier)
      if (auto Wait = waitFor(Phases[Earlier], Own, Links, Space)) {
        Wait->phase = Earlier;
        Own.Waits.push_back(*Wait);
      }
}

} // namespace heddle::nests
