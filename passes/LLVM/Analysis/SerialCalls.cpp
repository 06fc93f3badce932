#include "heddle/LLVM/Analysis/SerialCalls.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstrTypes.h"

using namespace llvm;

namespace heddle {

namespace {
using Touch = LibraryModel::Touch;

Touch touch(unsigned Argument, bool Writes, unsigned Bytes,
            SmallVector<unsigned, 2> Counts) {
  return {Argument, !Writes, Writes, Bytes, std::move(Counts)};
}
Touch reads(unsigned Argument, SmallVector<unsigned, 2> Counts = {}) {
  unsigned Bytes = !Counts.empty();
  return touch(Argument, false, Bytes, std::move(Counts));
}
Touch writes(unsigned Argument, unsigned Bytes,
             SmallVector<unsigned, 2> Counts = {}) {
  return touch(Argument, true, Bytes, std::move(Counts));
}
Touch changes(unsigned Argument, unsigned Bytes) {
  Touch Both = writes(Argument, Bytes);
  Both.Reads = true;
  return Both;
}

struct Entry {
  SerialCall Model;
  /// The argument with the format, which decides what the later ones are for.
  std::optional<unsigned> Format = {};
  bool Scans = false;
};

class Table {
public:
  Table() {
    addRandom();
    addText();
    addStdio();
    addIostreams();
  }
  const Entry *find(StringRef Name) const {
    auto Known = Entries.find(Name);
    return Known == Entries.end() ? nullptr : &Known->second;
  }

private:
  void add(const Twine &Names, const SerialCall &Model,
           std::optional<unsigned> Format = {}, bool Scans = false) {
    std::string List = Names.str();
    for (StringRef Name : split(List, ' '))
      Entries[Name] = {Model, Format, Scans};
  }
  static SerialCall input(std::optional<unsigned> Stream,
                          heddle_lookahead Looks, unsigned Amount,
                          SmallVector<Touch, 2> Touches = {},
                          SmallVector<unsigned, 2> Factors = {}) {
    return {InputChannel, std::move(Touches), 100,
            Stream,       HEDDLE_STREAM_FILE, Looks,
            Amount,       std::move(Factors)};
  }
  static SerialCall output(std::optional<unsigned> Stream, unsigned Cycles,
                           SmallVector<Touch, 2> Touches = {}) {
    return {OutputChannel, std::move(Touches), Cycles, Stream};
  }
  static SerialCall on(heddle_stream_kind Kind, SerialCall Model) {
    Model.Kind = Kind;
    if (Kind == HEDDLE_STREAM_CXX)
      Model.Returns = 0;
    return Model;
  }
  void addRandom();
  void addText();
  void addStdio();
  void addIostreams();

  StringMap<Entry> Entries;
};

void Table::addRandom() {
  add("rand random", {RandChannel, {}, 20});
  add("srand srandom", {RandChannel, {}, 1000});
  add("drand48 lrand48 mrand48 srand48", {Rand48Channel, {}, 15});
  // These read the multiplier that srand48 sets.
  add("erand48 nrand48 jrand48", {Rand48Channel, {changes(0, 6)}, 15});
}

void Table::addText() {
  add("atoi atol atoll atof", {0, {reads(0)}, 60});
  add("strtol strtoul strtoll strtoull strtod strtof strtold __isoc23_strtol "
      "__isoc23_strtoul __isoc23_strtoll __isoc23_strtoull",
      {.Touches = {reads(0), writes(1, 8)}, .Cycles = 60, .End = 1});
  add("sscanf __isoc99_sscanf __isoc23_sscanf", {0, {reads(0)}, 300}, 1, true);
  add("sprintf", {0, {writes(0, 0)}, 300}, 1);
  add("snprintf", {0, {writes(0, 1, {1})}, 300}, 2);
  add("__sprintf_chk", {0, {writes(0, 0)}, 300}, 3);
  add("__snprintf_chk", {0, {writes(0, 1, {1})}, 300}, 4);
  add("strcasecmp", {0, {reads(0), reads(1)}, 30});
  add("tolower toupper __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc",
      {0, {}, 2});
  add("strtok", {TokenChannel, {changes(0, 0), reads(1)}, 40});
}

void Table::addStdio() {
  add("getchar getchar_unlocked", input({}, HEDDLE_LOOKS_AT_BYTES, 1));
  add("getc fgetc getc_unlocked fgetc_unlocked",
      input(0, HEDDLE_LOOKS_AT_BYTES, 1));
  add("feof", input(0, HEDDLE_LOOKS_AT_BYTES, 0));
  SerialCall Line = input(2, HEDDLE_LOOKS_AT_LINE, '\n', {writes(0, 1, {1})});
  Line.Returns = 0;
  add("fgets fgets_unlocked", Line);
  Line.Stream = 3;
  Line.Touches = {writes(0, 1, {2})};
  add("__fgets_chk", Line);
  add("fread fread_unlocked",
      input(3, HEDDLE_LOOKS_AT_BYTES, 1, {writes(0, 1, {1, 2})}, {1, 2}));
  add("__fread_chk",
      input(4, HEDDLE_LOOKS_AT_BYTES, 1, {writes(0, 1, {2, 3})}, {2, 3}));
  Line = input(2, HEDDLE_LOOKS_AT_LINE, '\n', {changes(0, 8), changes(1, 8)});
  Line.Text = 0;
  add("getline", Line);
  Line.Stream = 3;
  Line.Amount = 1;
  Line.Factors = {2};
  add("getdelim __getdelim", Line);
  add("scanf __isoc99_scanf __isoc23_scanf",
      input({}, HEDDLE_LOOKS_AT_WORDS, 0), 0, true);
  add("fscanf __isoc99_fscanf __isoc23_fscanf",
      input(0, HEDDLE_LOOKS_AT_WORDS, 0), 1, true);
  add("read", on(HEDDLE_STREAM_DESCRIPTOR,
                 input(0, HEDDLE_LOOKS_AT_BYTES, 1, {writes(1, 1, {2})}, {2})));

  add("printf", output({}, 300), 0);
  add("__printf_chk", output({}, 300), 1);
  add("fprintf", output(0, 300), 1);
  add("__fprintf_chk", output(0, 300), 2);
  add("putchar putchar_unlocked", output({}, 15));
  add("putc fputc putc_unlocked fputc_unlocked", output(1, 15));
  add("puts", output({}, 60, {reads(0)}));
  add("fputs fputs_unlocked", output(1, 60, {reads(0)}));
  add("fwrite fwrite_unlocked", output(3, 60, {reads(0, {1, 2})}));
  add("fflush", output(0, 500));
  add("write", on(HEDDLE_STREAM_DESCRIPTOR, output(0, 500, {reads(1, {2})})));
}

/// By the mangled names of libstdc++'s instances for char.
void Table::addIostreams() {
  auto In = [](heddle_lookahead Looks, unsigned Amount,
               SmallVector<Touch, 2> Touches,
               SmallVector<unsigned, 2> Factors = {}) {
    return on(HEDDLE_STREAM_CXX,
              input(0, Looks, Amount, std::move(Touches), std::move(Factors)));
  };
  auto Out = [](unsigned Cycles, SmallVector<Touch, 2> Touches = {}) {
    return on(HEDDLE_STREAM_CXX, output(0, Cycles, std::move(Touches)));
  };
  const std::pair<StringRef, unsigned> Numbers[] = {
      {"b", 1}, {"s", 2}, {"t", 2}, {"i", 4}, {"j", 4}, {"l", 8},
      {"m", 8}, {"x", 8}, {"y", 8}, {"f", 4}, {"d", 8}, {"e", 16}};
  for (auto [Code, Bytes] : Numbers) {
    add("_ZNSi10_M_extractI" + Code + "EERSiRT_ _ZNSirsER" + Code,
        In(HEDDLE_LOOKS_AT_WORDS, 1, {writes(1, Bytes)}));
    add("_ZNSo9_M_insertI" + Code + "EERSoT_ _ZNSolsE" + Code, Out(200));
  }
  constexpr unsigned StringBytes = 32;
  SerialCall Text = In(HEDDLE_LOOKS_AT_WORDS, 1, {changes(1, StringBytes)});
  Text.Text = 1;
  add("_ZStrsIcSt11char_traitsIcESaIcEERSt13basic_istreamIT_T0_ES7_RNSt7__"
      "cxx1112basic_stringIS4_S5_T1_EE",
      Text);
  Text.Looks = HEDDLE_LOOKS_AT_LINE;
  Text.Factors = {2};
  add("_ZSt7getlineIcSt11char_traitsIcESaIcEERSt13basic_istreamIT_T0_ES7_RNSt7_"
      "_cxx1112basic_stringIS4_S5_T1_EES4_",
      Text);
  add("_ZStrsIcSt11char_traitsIcEERSt13basic_istreamIT_T0_ES6_RS3_",
      In(HEDDLE_LOOKS_AT_WORDS, 1, {writes(1, 1)}));
  add("_ZNSi4readEPcl", In(HEDDLE_LOOKS_AT_BYTES, 1, {writes(1, 1, {2})}, {2}));
  add("_ZNSi7getlineEPclc",
      In(HEDDLE_LOOKS_AT_LINE, 1, {writes(1, 1, {2})}, {3}));
  add("_ZNSi3getERc", In(HEDDLE_LOOKS_AT_BYTES, 1, {writes(1, 1)}));
  add("_ZNSi3getEv _ZNSi4peekEv", In(HEDDLE_LOOKS_AT_BYTES, 1, {}));

  add("_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_"
      "PKS3_l _ZNSo5writeEPKcl",
      Out(50, {reads(1, {2})}));
  add("_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc",
      Out(60, {reads(1)}));
  add("_ZNSo3putEc _ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_c",
      Out(30));
  add("_ZNSo5flushEv "
      "_ZSt4endlIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_",
      Out(500));
}

bool addPrinted(const CallBase &Call, StringRef Format, unsigned First,
                SerialCall &Model) {
  while (Format.contains('%')) {
    Format = Format.split('%').second.ltrim("0123456789$#-+ '.*hlLqjzt");
    // These write through a pointer, and read errno.
    if (Format.starts_with("n") || Format.starts_with("m"))
      return false;
    Format = Format.substr(1);
  }
  for (unsigned I = First; I < Call.arg_size(); ++I)
    if (Call.getArgOperand(I)->getType()->isPointerTy())
      Model.Touches.push_back(reads(I));
  return true;
}

/// What a conversion stores, or 0 if there is no limit.
unsigned scannedBytes(char Conversion, StringRef Length, unsigned Width) {
  if (Conversion == 'c')
    return std::max(Width, 1U);
  if (Conversion == 's' || Conversion == '[')
    return Width ? Width + 1 : 0;
  if (StringRef("aefgAEFG").contains(Conversion))
    return Length.empty() ? 4 : Length == "l" ? 8 : 16;
  return Length.empty() ? 4 : Length == "h" ? 2 : Length == "hh" ? 1 : 8;
}

/// No directive takes more than one word, but for those that take blanks too.
bool addScanned(StringRef Format, unsigned Next, SerialCall &Model) {
  Model.Amount = !Format.empty() && isSpace(Format.back());
  while (!(Format = Format.ltrim()).empty()) {
    ++Model.Amount;
    if (Format.consume_front("%%"))
      continue;
    if (!Format.consume_front("%")) {
      Format = Format.drop_front();
      continue;
    }
    bool Stores = !Format.consume_front("*");
    unsigned Width = 0;
    Format.consumeInteger(10, Width);
    StringRef Length = Format.take_front(Format.find_first_not_of("hlLqjzt"));
    Format = Format.drop_front(Length.size());
    char Conversion = Format.empty() ? '\0' : Format.front();
    bool IsText = StringRef("cs[").contains(Conversion);
    if (IsText ? !Length.empty()
               : !StringRef("diouxXnaefgAEFG").contains(Conversion))
      return false;
    if (Conversion == '[' || (Conversion == 'c' && Width > 1))
      Model.Looks = HEDDLE_LOOKS_ANYWHERE;
    size_t End =
        Conversion == '[' ? Format.find(']', Format.starts_with("[^") + 2) : 0;
    if (End == StringRef::npos)
      return false;
    Format = Format.drop_front(End + 1);
    if (Stores)
      Model.Touches.push_back(
          writes(Next++, scannedBytes(Conversion, Length, Width)));
  }
  return true;
}

/// Guards against a function that only shares a library function's name.
bool argumentsMatch(const CallBase &Call, const SerialCall &Model) {
  auto Has = [&](unsigned I, bool Pointer) {
    Type *T = I < Call.arg_size() ? Call.getArgOperand(I)->getType() : nullptr;
    return T && (Pointer ? T->isPointerTy() : T->isIntegerTy());
  };
  auto IsNumber = [&](unsigned I) { return Has(I, false); };
  return (!Model.Stream ||
          Has(*Model.Stream, Model.Kind != HEDDLE_STREAM_DESCRIPTOR)) &&
         all_of(Model.Factors, IsNumber) &&
         all_of(Model.Touches, [&](const Touch &T) {
           return Has(T.Argument, true) && all_of(T.Counts, IsNumber);
         });
}
} // namespace

std::optional<SerialCall> serialCall(const CallBase &Call) {
  static const Table Known;
  const Function *Callee = Call.getCalledFunction();
  const Entry *Found =
      Callee && Callee->isDeclarationForLinker() && !Call.isNoBuiltin()
          ? Known.find(Callee->getName())
          : nullptr;
  if (!Found)
    return std::nullopt;
  SerialCall Model = Found->Model;
  if (std::optional<unsigned> At = Found->Format) {
    StringRef Format;
    if (*At >= Call.arg_size() ||
        !Call.getArgOperand(*At)->getType()->isPointerTy() ||
        !getConstantStringInfo(Call.getArgOperand(*At), Format) ||
        !(Found->Scans ? addScanned(Format, *At + 1, Model)
                       : addPrinted(Call, Format, *At + 1, Model)))
      return std::nullopt;
  }
  if (!argumentsMatch(Call, Model))
    return std::nullopt;
  erase_if(Model.Touches, [&](const Touch &T) {
    return isa<ConstantPointerNull>(Call.getArgOperand(T.Argument));
  });
  if (!Call.getType()->isPointerTy())
    Model.Returns.reset();
  return Model;
}

} // namespace heddle
