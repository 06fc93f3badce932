// The objects, and what they hold.
#include "PointerFlow.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxFields = 256;
/// A place that takes more constant offsets to reach is being stepped along.
constexpr unsigned MaxSteps = 6;
} // namespace

PointerFlow::PointerFlow(const DataLayout &Layout) : Layout(Layout) {
  Objects.push_back({.Escaped = true});
  place(Unknown, Anywhere);
  Where.emplace_back(Unknown, Anywhere);
}

PointerFlow::Places PointerFlow::only(unsigned Place) {
  Places One;
  One.set(Place);
  return One;
}

unsigned PointerFlow::place(unsigned Number, int64_t Offset) {
  auto &Fields = Objects[Number].Fields;
  if (Number == Unknown || Objects[Number].Foreign ||
      (Fields.size() > MaxFields && Offset != Text && !Fields.count(Offset)))
    Offset = Anywhere;
  auto [Known, New] = Fields.try_emplace(Offset, Where.size());
  if (New)
    Where.emplace_back(Number, Offset);
  return Known->second;
}

PointerFlow::Places PointerFlow::startOf(const Value *Site, unsigned Context,
                                         bool Foreign) {
  auto [Known, New] =
      Sites.try_emplace({Site, (2 * Context) + Foreign}, Objects.size());
  if (New)
    Objects.push_back({.Name = Site, .Context = Context, .Foreign = Foreign});
  return only(place(Known->second, 0));
}

PointerFlow::Places PointerFlow::shifted(const Places &From, int64_t By) {
  Places To;
  for (unsigned Place : From) {
    auto [Number, Offset] = Where[Place];
    int64_t Next = By == Text || Offset == Text           ? Text
                   : By == Anywhere || Offset == Anywhere ? Anywhere
                                                          : Offset + By;
    unsigned Taken = Steps.lookup(Place) + 1;
    if (Taken > MaxSteps && Next != Text && !Objects[Number].Fields.count(Next))
      Next = Anywhere;
    unsigned Reached = place(Number, Next);
    if (Next != 0)
      Steps.try_emplace(Reached, Taken);
    To.set(Reached);
    ++Work;
  }
  return To;
}

PointerFlow::Places PointerFlow::of(const Value *V, unsigned Context) {
  if (isa<ConstantData>(V))
    return {};
  if (const auto *Offset = dyn_cast<GEPOperator>(V);
      Offset && isa<Constant>(V)) {
    APInt By(64, 0);
    bool Fixed =
        Offset->accumulateConstantOffset(Layout, By) && By.isSignedIntN(32);
    return shifted(of(Offset->getPointerOperand(), Context),
                   Fixed ? By.getSExtValue() : Anywhere);
  }
  if (isa<ConstantAggregate>(V)) {
    Places All;
    for (const Use &Part : cast<User>(V)->operands())
      All |= of(Part, Context);
    return All;
  }
  if (std::optional<Places> Outer = given(*V, Context))
    return *Outer;
  return Values.lookup({V, Context});
}

PointerFlow::Places
PointerFlow::read(const Places &From, unsigned Bytes,
                  function_ref<bool(const Metadata *)> Accepts) {
  Places Found;
  for (unsigned Place : From) {
    int64_t Offset = Where[Place].second;
    const Object &Read = objectOf(Place);
    if (Offset == Text) {
      Found.set(Disguised);
      continue;
    }
    if (Read.Foreign) {
      Found.set(Unknown);
      continue;
    }
    auto Gather = [&](const Object &Holder) {
      for (const auto &[Key, Stored] : Holder.Contents) {
        auto [At, Length, Type] = Key;
        bool Meets = !Bytes || Offset == Anywhere || At == Anywhere ||
                     (At < Offset + Bytes && Offset < At + Length);
        if (Meets && (!Type || Accepts(Type)))
          Found |= Stored;
      }
      Work += 1 + Holder.Contents.size();
    };
    Gather(Read);
    if (Read.Escaped && !Read.Fixed)
      Gather(Objects[Unknown]);
  }
  return Found;
}

void PointerFlow::addTo(Object &Written, Slot Key, const Places &Stored) {
  auto Find = [&] {
    return find_if(Written.Contents, [&](auto &S) { return S.first == Key; });
  };
  auto [Offset, Bytes, Type] = Key;
  if (!Bytes || Offset == Anywhere ||
      (Written.Contents.size() > MaxFields && Find() == Written.Contents.end()))
    Key = {Anywhere, 0, Type};
  auto *Known = Find();
  if (Known == Written.Contents.end())
    Known = &Written.Contents.emplace_back(Key, Places());
  flow(Known->second, Stored);
  Work += Written.Contents.size();
}

void PointerFlow::write(const Places &To, unsigned Bytes, const Places &Stored,
                        const Metadata *Type) {
  if (Stored.empty())
    return;
  for (unsigned Place : To) {
    auto [Number, Offset] = Where[Place];
    Object &Written = Objects[Number];
    if (Number != Unknown && Offset != Text && !Written.Foreign) {
      addTo(Written, {Offset, Bytes, Type}, Stored);
      continue;
    }
    escape(Stored);
    if (Written.Foreign && mayBeOwn(Written))
      addTo(Objects[Unknown], {Anywhere, 0, Type}, Stored);
  }
}

void PointerFlow::copy(const Places &To, const Places &From,
                       const Value *Length) {
  const auto *Constant = dyn_cast_if_present<ConstantInt>(Length);
  unsigned Bytes = Constant && Constant->getValue().ule(4096)
                       ? unsigned(Constant->getZExtValue())
                       : 0;
  for (unsigned Place : From) {
    int64_t Offset = Where[Place].second;
    const Object &Source = objectOf(Place);
    if (Source.Foreign || Offset == Text) {
      write(To, Bytes, only(Disguised));
      continue;
    }
    if (Source.Escaped && !Source.Fixed)
      for (auto [Key, Stored] : SmallVector(Objects[Unknown].Contents))
        write(To, Bytes, Stored, std::get<const Metadata *>(Key));
    for (size_t Index = 0; Index < Source.Contents.size(); ++Index) {
      auto [Key, Stored] = Source.Contents[Index];
      auto [At, Size, Type] = Key;
      if (!Bytes || Offset == Anywhere || At == Anywhere)
        write(To, Bytes, Stored, Type);
      else if (At < Offset + Bytes && Offset < At + Size)
        write(shifted(To, At - Offset), Size, Stored, Type);
    }
  }
}

void PointerFlow::closeEscapes() {
  for (unsigned Count = ~0U; Count != Escaped.count();) {
    Count = Escaped.count();
    for (unsigned Place : Escaped)
      Changed |= !std::exchange(Where[Place].second == Text
                                    ? objectOf(Place).TextEscaped
                                    : objectOf(Place).Escaped,
                                true);
    for (const Object &Each : Objects)
      for (const auto &[Key, Stored] : Each.Contents)
        if (++Work; Each.Escaped)
          escape(Stored);
  }
}

} // namespace heddle
