#include "heddle/LLVM/Analysis/Library.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle {

namespace {
using Touch = LibraryModel::Touch;

Touch reads(unsigned Argument, SmallVector<unsigned, 2> Counts = {}) {
  return {Argument, true, false, !Counts.empty(), std::move(Counts)};
}
Touch fills(unsigned Argument, unsigned Bytes,
            SmallVector<unsigned, 2> Counts = {}) {
  return {Argument, false, true, Bytes, std::move(Counts), true};
}
Touch changes(unsigned Argument, unsigned Bytes = 0,
              SmallVector<unsigned, 2> Counts = {}) {
  return {Argument, true, true, Bytes, std::move(Counts)};
}

StringMap<LibraryModel> makeModels() {
  StringMap<LibraryModel> Models;
  auto Add = [&](StringRef Names, const LibraryModel &Model) {
    for (StringRef Name : split(Names, ' '))
      Models[Name] = Model;
  };
  // lgamma is missing on purpose: it writes signgam.
  auto AddMath = [&](StringRef Names, unsigned Cycles) {
    for (StringRef Name : split(Names, ' '))
      for (const char *Suffix : {"", "f", "l"})
        Models[(Name + Suffix).str()] = {.Cycles = Cycles, .SetsErrno = true};
  };
  AddMath("fabs floor ceil trunc round rint nearbyint lround llround lrint "
          "llrint fmin fmax fdim fma copysign sqrt ldexp scalbn scalbln logb "
          "ilogb nextafter creal cimag conj",
          8);
  AddMath("sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh "
          "exp exp2 exp10 expm1 log log2 log10 log1p pow cbrt hypot erf erfc "
          "fmod remainder cabs carg",
          35);
  AddMath("tgamma j0 j1 jn y0 y1 yn cexp clog cpow csqrt csin ccos ctan csinh "
          "ccosh ctanh",
          120);
  Add("abs labs llabs div ldiv lldiv __muldc3 __mulsc3 __divdc3 __divsc3", {});
  Add("tolower toupper isalnum isalpha isdigit islower ispunct isspace isupper",
      {.Cycles = 4});
  Add("frexp frexpf frexpl", {{fills(1, 4)}});
  Add("modf", {{fills(1, 8)}});
  Add("modff", {{fills(1, 4)}});
  Add("sincos", {{fills(1, 8), fills(2, 8)}, 50, true});
  Add("sincosf", {{fills(1, 4), fills(2, 4)}, 40, true});

  Add("memcpy memmove __memcpy_chk __memmove_chk",
      {{reads(1, {2}), fills(0, 1, {2})}});
  Add("memset __memset_chk", {{fills(0, 1, {2})}});
  Add("memcmp bcmp strncmp", {{reads(0, {2}), reads(1, {2})}});
  Add("memchr", {{reads(0, {2})}});
  Add("strnlen", {{reads(0, {1})}});
  Add("strlen strchr strrchr", {{reads(0)}});
  Add("strcmp strstr strspn strcspn strpbrk", {{reads(0), reads(1)}});
  Add("strcpy stpcpy strcat", {{reads(1), changes(0)}});
  Add("strncpy", {{reads(1, {2}), fills(0, 1, {2})}});
  Add("rand_r", {{changes(0, 4)}});
  Add("erand48 nrand48 jrand48", {{changes(0, 6)}});
  Add("qsort",
      {.Touches = {changes(0, 1, {1, 2})}, .SetsErrno = true, .Comparator = 3});

  Add("malloc calloc aligned_alloc memalign", {{}, 60, true});
  Add("realloc", {{changes(0)}, 100, true});
  Add("free", {.Touches = {changes(0)},
               .Cycles = 40,
               .SetsErrno = true,
               .Frees = true});
  return Models;
}

/// The name of a library function that is called as it is declared.
StringRef libraryName(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  bool Is = Callee && Callee->isDeclarationForLinker() && !Call.isNoBuiltin();
  return Is ? Callee->getName() : "";
}

bool isStandardStream(const Value *Stream) {
  const auto *Load = dyn_cast<LoadInst>(Stream);
  const auto *Global =
      Load ? dyn_cast<GlobalVariable>(Load->getPointerOperand()) : nullptr;
  return Global && Global->isDeclaration() &&
         (Global->getName() == "stdout" || Global->getName() == "stderr");
}

bool mayWriteThroughFormat(const Value *Format) {
  StringRef Text;
  if (!getConstantStringInfo(Format, Text))
    return true;
  while (Text.contains('%')) {
    Text = Text.split('%').second.ltrim("0123456789$#-+ '.*hlLqjzt");
    // %m reads errno.
    if (Text.starts_with("n") || Text.starts_with("m"))
      return true;
    Text = Text.substr(1);
  }
  return false;
}

std::optional<LibraryModel> outputModel(const CallBase &Call, StringRef Name) {
  constexpr unsigned None = ~0U;
  static const StringMap<std::pair<unsigned, unsigned>> StreamAndFormat = {
      {"printf", {None, 0}},    {"fprintf", {0, 1}},
      {"puts", {None, None}},   {"fputs", {1, None}},
      {"fputc", {1, None}},     {"putchar", {None, None}},
      {"putc", {1, None}},      {"fwrite", {3, None}},
      {"fflush", {0, None}},    {"__printf_chk", {None, 1}},
      {"__fprintf_chk", {0, 2}}};
  auto Known = StreamAndFormat.find(Name);
  if (Known == StreamAndFormat.end())
    return std::nullopt;
  auto [Stream, Format] = Known->second;
  auto Fails = [&](unsigned Index, auto IsBad) {
    return Index != None &&
           (Index >= Call.arg_size() || IsBad(Call.getArgOperand(Index)));
  };
  if (Fails(Stream, std::not_fn(isStandardStream)) ||
      Fails(Format, mayWriteThroughFormat))
    return std::nullopt;
  LibraryModel Model{.Cycles = 300, .SetsErrno = true, .Prints = true};
  for (unsigned I = 0; I < Call.arg_size(); ++I)
    if (I != Stream && Call.getArgOperand(I)->getType()->isPointerTy())
      Model.Touches.push_back(reads(I));
  return Model;
}

/// Guards against a function that only shares a library function's name.
bool argumentsMatch(const CallBase &Call, const LibraryModel &Model) {
  auto Has = [&](unsigned I, bool Pointer) {
    return I < Call.arg_size() &&
           Call.getArgOperand(I)->getType()->isPointerTy() == Pointer;
  };
  auto Pointers = count_if(
      Call.args(), [](const Use &U) { return U->getType()->isPointerTy(); });
  return size_t(Pointers) == Model.Touches.size() + !!Model.Comparator &&
         (!Model.Comparator || Has(*Model.Comparator, true)) &&
         all_of(Model.Touches, [&](const Touch &T) {
           return Has(T.Argument, true) &&
                  all_of(T.Counts, [&](unsigned I) { return Has(I, false); });
         });
}

/// What a mark in a declared footprint stands for.
std::optional<LibraryModel> markModel(const CallBase &Call) {
  StringRef Kind = Call.getCalledOperand()->getName();
  if (!Kind.consume_front("heddle.mark."))
    return std::nullopt;
  bool Fills = Kind == "fills";
  LibraryModel Model;
  Model.Touches.push_back({0, !Fills, Kind != "reads", 1, {1}, Fills});
  Model.SetsErrno = true;
  return Model;
}
} // namespace

std::optional<LibraryModel> libraryModel(const CallBase &Call) {
  static const StringMap<LibraryModel> Models = makeModels();
  if (auto Model = markModel(Call))
    return Model;
  if (auto Model = fortranLibraryModel(Call))
    return Model;
  StringRef Name = libraryName(Call);
  if (const auto *Block = dyn_cast<MemIntrinsic>(&Call))
    Name = Block->isVolatile()           ? ""
           : isa<MemTransferInst>(Block) ? "memcpy"
           : isa<MemSetInst>(Block)      ? "memset"
                                         : "";
  if (std::optional<LibraryModel> Model = cxxLibraryModel(Call))
    return Model;
  auto Known = Models.find(Name);
  if (Known == Models.end())
    return outputModel(Call, Name);
  if (!argumentsMatch(Call, Known->second))
    return std::nullopt;
  return Known->second;
}

bool isHarmlessToTeam(const CallBase &Call) {
  static const StringSet<> Names = {
      "clock",  "clock_gettime", "gettimeofday", "time",    "rand",
      "random", "drand48",       "lrand48",      "fprintf", "fputs",
      "fputc",  "fwrite",        "fflush",       "sprintf", "snprintf"};
  return Names.contains(libraryName(Call));
}

} // namespace heddle
