#include "heddle/LLVM/Analysis/Containers.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr unsigned VectorBytes = 24;

StringRef nameOf(const Metadata *Type) {
  const auto *Node = dyn_cast_if_present<MDNode>(Type);
  const auto *Name = Node && Node->getNumOperands()
                         ? dyn_cast<MDString>(Node->getOperand(0))
                         : nullptr;
  return Name ? Name->getString() : "";
}

/// The innermost struct that holds the accessed field, and the offset in it.
std::pair<MDNode *, uint64_t> fieldOf(const Instruction &I) {
  const MDNode *Tag = I.getMetadata(LLVMContext::MD_tbaa);
  if (!isa<LoadInst, StoreInst>(I) || !isPointerType(accessedType(Tag)))
    return {};
  auto OffsetAt = [](const MDNode &Node, unsigned Index) {
    return mdconst::extract<ConstantInt>(Node.getOperand(Index))
        ->getZExtValue();
  };
  MDNode *Holder = nullptr, *Type = cast<MDNode>(Tag->getOperand(0));
  uint64_t Within = 0, Offset = OffsetAt(*Tag, 2);
  while (Type != Tag->getOperand(1) && Type->getNumOperands() >= 3) {
    unsigned Member = 1;
    while (Member + 2 < Type->getNumOperands() &&
           OffsetAt(*Type, Member + 3) <= Offset)
      Member += 2;
    Holder = Type;
    Within = Offset;
    Offset -= OffsetAt(*Type, Member + 1);
    Type = cast<MDNode>(Type->getOperand(Member));
  }
  return {Holder, Within};
}

/// Only with std::allocator, whose name may have been abbreviated: another may
/// hand out any memory.
bool isVectorHeader(StringRef Name) {
  if (!Name.consume_front("_ZTSNSt12_Vector_baseI") ||
      !Name.consume_back("EE17_Vector_impl_dataE"))
    return false;
  size_t Allocator = Name.rfind("SaI");
  return Allocator != StringRef::npos &&
         all_of(Name.substr(Allocator + 3),
                [](char C) { return isAlnum(C) || C == '_'; }) &&
         Name.size() - Allocator <= 8;
}

bool isNodeBase(StringRef Name) {
  return Name == "_ZTSSt18_Rb_tree_node_base" ||
         Name == "_ZTSNSt8__detail15_Hash_node_baseE" ||
         Name == "_ZTSNSt8__detail15_List_node_baseE";
}

bool isBeginOrEnd(StringRef Name) {
  return (Name.starts_with("_ZNSt6vectorI") ||
          Name.starts_with("_ZNKSt6vectorI")) &&
         (Name.ends_with("E5beginEv") || Name.ends_with("E3endEv") ||
          Name.ends_with("E6cbeginEv") || Name.ends_with("E4cendEv"));
}
} // namespace

StringRef accessedType(const MDNode *Tag) {
  StringRef Name =
      Tag && Tag->getNumOperands() > 2 ? nameOf(Tag->getOperand(1)) : "";
  return Name == "omnipotent char" ? "" : Name;
}

bool isPointerType(StringRef Accessed) {
  return Accessed.ends_with(" pointer") ||
         (Accessed.size() > 2 && Accessed[0] == 'p' && isDigit(Accessed[1]));
}

std::optional<OwningField> owningField(const Instruction &I) {
  auto [Header, Offset] = fieldOf(I);
  StringRef Name = nameOf(Header);
  if (Name == "_ZTSNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE12_"
              "Alloc_hiderE")
    return OwningField{Header, 0, StringBytes, true, ""};
  if (!isVectorHeader(Name))
    return std::nullopt;
  StringRef Element = nameOf(Header->getOperand(1));
  bool IsScalar = Element.consume_front("p1 ") && !Element.starts_with("_Z") &&
                  Element != "void";
  return OwningField{Header, unsigned(Offset), VectorBytes, false,
                     IsScalar ? Element : ""};
}

bool accessesLink(const Instruction &I) {
  StringRef Name = nameOf(fieldOf(I).first);
  return isNodeBase(Name) || Name.starts_with("_ZTSSt10_Hashtable") ||
         owningField(I);
}

bool isNodePointer(const Value &Pointer) {
  constexpr size_t MaxChoices = 16;
  SmallSetVector<const Value *, 8> Choices;
  Choices.insert(&Pointer);
  for (size_t Next = 0; Next < Choices.size(); ++Next) {
    const auto *I = dyn_cast<Instruction>(Choices[Next]);
    if (!I || Choices.size() > MaxChoices)
      return false;
    if (isa<PHINode, SelectInst>(I)) {
      for (const Use &Choice : drop_begin(I->operands(), isa<SelectInst>(I)))
        if (!isa<ConstantPointerNull>(Choice))
          Choices.insert(Choice);
    } else if (const auto *Call = dyn_cast<CallBase>(I)) {
      if (!Call->getCalledOperand()->getName().starts_with("_ZSt18_Rb_tree_"))
        return false;
    } else if (StringRef Type =
                   accessedType(I->getMetadata(LLVMContext::MD_tbaa));
               !isPointerType(Type) || !isNodeBase(Type.drop_front(3))) {
      return false;
    }
  }
  return true;
}

bool nameIteratorFields(Module &M) {
  // Before any optimization, each header has a type of its own in the IR too.
  DenseMap<Type *, MDNode *> Headers;
  SmallVector<GetElementPtrInst *, 16> Fields;
  for (Function &F : M) {
    if (!F.getName().starts_with("_ZN") || !F.getName().contains("ector"))
      continue;
    bool Wanted = isBeginOrEnd(F.getName());
    for (Instruction &I : instructions(F)) {
      if (auto *Field = dyn_cast<GetElementPtrInst>(&I); Field && Wanted)
        Fields.push_back(Field);
      auto *Field = dyn_cast_if_present<GetElementPtrInst>(
          getLoadStorePointerOperand(&I));
      if (Field && owningField(I))
        Headers[Field->getSourceElementType()] = fieldOf(I).first;
    }
  }
  bool Changed = false;
  for (GetElementPtrInst *Field : Fields) {
    MDNode *Header = Headers.lookup(Field->getSourceElementType());
    auto *Reader =
        Field->hasOneUse() ? dyn_cast<CallBase>(Field->user_back()) : nullptr;
    APInt Offset(64, 0);
    if (!Header || !Reader ||
        !Reader->getCalledOperand()->getName().starts_with(
            "_ZN9__gnu_cxx17__normal_iterator") ||
        !Field->accumulateConstantOffset(M.getDataLayout(), Offset))
      continue;
    IRBuilder<> B(&Field->getFunction()->getEntryBlock().front());
    Value *Copy = B.CreateAlloca(B.getPtrTy());
    B.SetInsertPoint(Reader);
    Reader->replaceUsesOfWith(Field, Copy);
    LoadInst *Load = B.CreateLoad(B.getPtrTy(), Field);
    Load->setMetadata(LLVMContext::MD_tbaa,
                      MDBuilder(M.getContext())
                          .createTBAAStructTagNode(
                              Header, cast<MDNode>(Header->getOperand(1)),
                              Offset.getZExtValue()));
    B.CreateStore(Load, Copy);
    Changed = true;
  }
  return Changed;
}

} // namespace heddle
