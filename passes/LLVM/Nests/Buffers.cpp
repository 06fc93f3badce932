// A temporary array whose elements are each used within one tile shrinks to the
// size of a tile, and each thread has its own. Any other is as large as its
// subscripts say.
#include "Choices.h"
#include "Costs.h"

using namespace llvm;

namespace heddle::nests {

namespace {
struct User {
  Reference *At;
  const Statement *By;
  const Part *In;
  const Phase *During;
};

/// The subscript that is the position on that axis, for all users.
std::optional<unsigned> subscriptFor(unsigned Axis, ArrayRef<User> Users) {
  for (unsigned Number = 0; Number < Users[0].At->Subscripts.size(); ++Number)
    if (all_of(Users, [&](const User &U) {
          return U.At->Subscripts[Number] == U.In->Band[Axis].Of.at(U.By).At;
        }))
      return Number;
  return std::nullopt;
}

std::optional<Tiling::Buffer> layOut(const Array &Temporary,
                                     ArrayRef<User> Users, const Sets &Space) {
  const Phase &Own = *Users[0].During;
  SmallVector<unsigned, 4> Folded;
  if (all_of(Users, [&](const User &U) { return U.During == &Own; }))
    while (Folded.size() < Own.AxisCount) {
      std::optional<unsigned> Next = subscriptFor(Folded.size(), Users);
      if (!Next || is_contained(Folded, *Next) ||
          Users[0].In->Band[Folded.size()].Size.size > UINT16_MAX)
        break;
      Folded.push_back(*Next);
    }
  bool Private = Own.Spread && Folded.size() >= Own.Spread;

  ExprContext &Context = Space.Context;
  Expr Pitch = Context.constant(int64_t(bytesOf(Users[0].At->Element)));
  // Statements that were one may share a reference.
  SmallSetVector<Reference *, 8> References;
  for (const User &U : Users)
    References.insert(U.At);
  for (Reference *R : References)
    R->Offset = Context.constant(0);
  for (size_t Number = Temporary.Ranges.size(); Number-- > 0;) {
    auto [First, Last] = Temporary.Ranges[Number];
    Expr Length = maxOf(Last - First + 1, Context.constant(0));
    if (size_t Axis = find(Folded, Number) - Folded.begin();
        Private && Axis < Folded.size()) {
      First = Space.box(Sets::Origin, Axis);
      Length =
          minOf(Length, Context.constant(Users[0].In->Band[Axis].Size.size));
    }
    for (Reference *R : References)
      R->Offset = R->Offset + (R->Subscripts[Number] - First) * Pitch;
    Pitch = Pitch * Length;
    // Rows that are a large power of two apart would compete for the same sets.
    if (Number > 0 && Pitch.asConstant().value_or(1) % 1024 == 0)
      Pitch = Pitch + 64;
  }
  if (!Pitch || any_of(Users, [](const User &U) { return !U.At->Offset; }))
    return std::nullopt;
  return Tiling::Buffer{&Temporary, Pitch, Private};
}
} // namespace

bool layOutBuffers(Nest &N, Tiling &Plan) {
  MapVector<const Array *, SmallVector<User, 4>> Users;
  uint64_t Packed = 0;
  for (const Phase &During : Plan.Phases)
    for (const Part &P : During.Parts) {
      for (const Statement *S : P.Statements)
        for (const Reference *R : S->references())
          if (R->To->Is == Array::Temporary)
            Users[R->To].push_back(
                {const_cast<Reference *>(R), S, &P, &During});
      for (const Shortcut &Quick : P.Shortcuts)
        if (Quick.Blocked)
          Packed = std::max(Packed, packingOffsets(*Quick.Blocked).back());
    }
  if (Packed)
    Plan.Buffers.push_back(
        {nullptr, N.Space.Context.constant(int64_t(Packed)), true});
  for (auto &[Temporary, All] : Users) {
    std::optional<Tiling::Buffer> Own = layOut(*Temporary, All, N.Space);
    if (!Own)
      return false;
    Plan.Buffers.push_back(*Own);
  }
  return true;
}

} // namespace heddle::nests
