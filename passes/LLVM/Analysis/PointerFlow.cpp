// The objects, and what they hold.
#include "PointerFlow.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxFields = 48;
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
    To.set(place(Number, By == Text || Offset == Text           ? Text
                         : By == Anywhere || Offset == Anywhere ? Anywhere
                                                                : Offset + By));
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

PointerFlow::Places PointerFlow::read(const Places &From, unsigned Bytes,
                                      const Metadata *Type) {
  Places Found;
  for (unsigned Place : From) {
    int64_t Offset = Where[Place].second;
    const Object &Read = objectOf(Place);
    if (Offset == Text) {
      Found.set(Disguised);
      continue;
    }
    if (Read.Foreign)
      Found.set(Unknown);
    else if (Read.Escaped && !Read.Fixed)
      Found |= storedByOthers();
    for (const auto &[Key, Stored] : Read.Contents) {
      auto [At, Length, StoredType] = Key;
      bool Meets = !Bytes || Offset == Anywhere || At == Anywhere ||
                   (At < Offset + Bytes && Offset < At + Length);
      if (Meets && (!Type || !StoredType || Type == StoredType))
        Found |= Stored;
    }
    Work += 1 + Read.Contents.size();
  }
  return Found;
}

void PointerFlow::write(const Places &To, unsigned Bytes, const Places &Stored,
                        const Metadata *Type) {
  if (Stored.empty())
    return;
  for (unsigned Place : To) {
    int64_t Offset = Where[Place].second;
    Object &Written = objectOf(Place);
    if (Offset == Text || Written.Foreign) {
      escape(Stored);
      if (Written.Foreign)
        storeInForeign(Written, Stored);
      continue;
    }
    auto Find = [&](Slot Key) {
      return find_if(Written.Contents, [&](auto &S) { return S.first == Key; });
    };
    Slot Key{Offset, Bytes, Type};
    if (!Bytes || Offset == Anywhere ||
        (Written.Contents.size() > MaxFields &&
         Find(Key) == Written.Contents.end()))
      Key = {Anywhere, 0, Type};
    auto *Known = Find(Key);
    if (Known == Written.Contents.end())
      Known = &Written.Contents.emplace_back(Key, Places());
    flow(Known->second, Stored);
    Work += Written.Contents.size();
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
    if (Source.Foreign) {
      write(To, Bytes, only(Disguised));
      continue;
    }
    if (!Bytes || Offset == Anywhere || Offset == Text || Source.Escaped) {
      write(To, Bytes, read(only(Place), Bytes));
      continue;
    }
    for (size_t Index = 0; Index < Source.Contents.size(); ++Index) {
      auto [Key, Stored] = Source.Contents[Index];
      auto [At, Size, Type] = Key;
      if (At == Anywhere)
        write(To, Bytes, Stored);
      else if (At < Offset + Bytes && Offset < At + Size)
        write(shifted(To, At - Offset), Size, Stored);
    }
  }
}

void PointerFlow::closeEscapes() {
  for (unsigned Count = ~0U; Count != Escaped.count();) {
    Count = Escaped.count();
    for (unsigned Place : Escaped)
      Changed |= !std::exchange(objectOf(Place).Escaped, true);
    for (const Object &Each : Objects)
      for (const auto &[Key, Stored] : Each.Contents)
        if (++Work; Each.Escaped)
          escape(Stored);
  }
}

} // namespace heddle
