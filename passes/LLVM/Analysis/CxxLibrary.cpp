// The functions that the compiled part of libstdc++ offers to its templates.
#include "heddle/LLVM/Analysis/Containers.h"
#include "heddle/LLVM/Analysis/FailurePaths.h"
#include "heddle/LLVM/Analysis/Library.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/InstrTypes.h"

using namespace llvm;

namespace heddle {

namespace {
using Touch = LibraryModel::Touch;
using Table = StringMap<LibraryModel>;

constexpr StringLiteral String =
    "St7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE";

Touch bytes(unsigned Argument, unsigned Count) {
  return {Argument, true, false, 1, {Count}};
}
Touch text(unsigned Argument) { return {Argument, true, false}; }
Touch header(unsigned Argument, bool Writes, unsigned Bytes = StringBytes) {
  return {Argument, true, Writes, Bytes};
}

void addStrings(Table &Models) {
  /// Strings lists the arguments that are strings, and which are changed.
  auto Add = [&](StringRef Qualifier, StringRef Members,
                 ArrayRef<std::pair<unsigned, bool>> Strings,
                 ArrayRef<Touch> Others, unsigned Throws) {
    LibraryModel Model{.Cycles = 30, .Throws = Throws};
    for (auto [Argument, Changes] : Strings) {
      Model.Touches.push_back(header(Argument, Changes));
      Model.Strings.push_back({Argument, Changes});
      Model.SetsErrno |= Changes;
    }
    append_range(Model.Touches, Others);
    for (StringRef Member : split(Members, ' '))
      Models[("_ZN" + Qualifier + String + Member).str()] = Model;
  };
  auto Changes = [&](StringRef Members, ArrayRef<Touch> Others = {}) {
    Add("", Members, {{0, true}}, Others, LibraryThrow);
  };
  auto Reads = [&](StringRef Members, ArrayRef<Touch> Others = {}) {
    Add("K", Members, {{0, false}}, Others, 0);
  };
  Changes("14_M_replace_auxEmmmc 8_M_eraseEmm 7reserveEm 7reserveEv 6resizeEmc "
          "12_M_constructEmc 9push_backEc 6appendEmc 10_M_disposeEv D1Ev D2Ev");
  Changes("9_M_appendEPKcm 6appendEPKcm 6assignEPKcm", bytes(1, 2));
  Changes("6appendEPKc 6assignEPKc aSEPKc", text(1));
  Changes("9_M_mutateEmmPKcm 10_M_replaceEmmPKcm", bytes(3, 4));
  Changes("15_M_replace_coldEPcmPKcmm", {{1, true, true}, bytes(3, 4)});
  Add("", "9_M_assignERKS4_ 6appendERKS4_ C1ERKS4_ C2ERKS4_",
      {{0, true}, {1, false}}, {}, LibraryThrow);
  Add("", "4swapERS4_", {{0, true}, {1, true}}, {}, 0);
  Reads("4findEcm 5rfindEcm 17find_first_not_ofEcm 16find_last_not_ofEcm");
  Reads("4findEPKcmm 5rfindEPKcmm 13find_first_ofEPKcmm 12find_last_ofEPKcmm "
        "17find_first_not_ofEPKcmm 16find_last_not_ofEPKcmm",
        bytes(1, 3));
  Reads("7compareEPKc", text(1));
  Add("K", "7compareERKS4_", {{0, false}, {1, false}}, {}, 0);
  Add("K", "7compareEmmRKS4_", {{0, false}, {3, false}}, {}, LibraryCheck);
  Add("K", "7compareEmmPKc", {{0, false}}, text(3), LibraryCheck);
  Add("K", "6substrEmm", {{0, true}, {1, false}}, {},
      LibraryThrow | LibraryCheck);
  Models[("_ZN" + String + "9_M_createERmm").str()] = {
      .Touches = {header(1, true, 8)},
      .Cycles = 60,
      .SetsErrno = true,
      .Throws = LibraryThrow,
      .Allocates = true};
}

void addNodes(Table &Models) {
  auto Add = [&](StringRef Names, ArrayRef<unsigned> Nodes, bool Writes,
                 unsigned First, unsigned End) {
    LibraryModel Model{.Links = {{First, End, Writes}}};
    for (unsigned Argument : Nodes)
      Model.Touches.push_back(header(Argument, Writes, End));
    for (StringRef Name : split(Names, ' '))
      Models[Name] = Model;
  };
  auto Tree = [&](StringRef Names, ArrayRef<unsigned> Nodes, bool Writes) {
    Add(Names, Nodes, Writes, 8, 32);
  };
  Tree("_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base "
       "_ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base "
       "_ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base "
       "_ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base",
       0, false);
  Tree("_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_",
       {1, 2, 3}, true);
  Tree("_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_", {0, 1},
       true);
  Add("_ZNSt8__detail15_List_node_base7_M_hookEPS0_", {0, 1}, true, 0, 16);
  Add("_ZNSt8__detail15_List_node_base9_M_unhookEv", 0, true, 0, 16);
  Add("_ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_", {0, 1, 2}, true,
      0, 16);
}

Table makeModels() {
  Table Models;
  auto Add = [&](StringRef Names, const LibraryModel &Model) {
    for (StringRef Name : split(Names, ' '))
      Models[Name] = Model;
  };
  LibraryModel New{.Cycles = 60, .SetsErrno = true, .Allocates = true};
  Add("_ZnwmRKSt9nothrow_t _ZnamRKSt9nothrow_t", New);
  New.Throws = LibraryThrow;
  Add("_Znwm _Znam _ZnwmSt11align_val_t _ZnamSt11align_val_t", New);
  Add("_ZdlPv _ZdaPv _ZdlPvm _ZdaPvm _ZdlPvSt11align_val_t "
      "_ZdaPvSt11align_val_t _ZdlPvmSt11align_val_t _ZdaPvmSt11align_val_t",
      {.Touches = {{0, true, true}},
       .Cycles = 40,
       .SetsErrno = true,
       .Frees = true});
  Add("_ZSt11_Hash_bytesPKvmm", {{bytes(0, 1)}});
  // These are const, but keep a count.
  Add("_ZNKSt8__detail20_Prime_rehash_policy14_M_need_rehashEmmm "
      "_ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm",
      {{header(0, true, 16)}});
  Add("__dynamic_cast", {{header(0, false, 8)}, 60});
  Add("__cxa_begin_catch __cxa_end_catch", {.Handles = true});
  Add("__cxa_rethrow", {.Throws = LibraryThrow, .Handles = true});
  addStrings(Models);
  addNodes(Models);
  return Models;
}
} // namespace

std::optional<LibraryModel> cxxLibraryModel(const CallBase &Call) {
  static const Table Models = makeModels();
  const Function *Callee = Call.getCalledFunction();
  if (!Callee || !Callee->isDeclarationForLinker() ||
      !Callee->getName().starts_with("_"))
    return std::nullopt;
  // Where exceptions are off, these end the process.
  if (unsigned Ways = libraryThrowWays(Call); Ways && !Call.doesNotThrow())
    return LibraryModel{.Throws = Ways};
  auto Known = Models.find(Callee->getName());
  if (Known == Models.end())
    return std::nullopt;
  return Known->second;
}

} // namespace heddle
