#include "Command.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace heddle::driver {
namespace {

/// An option with its separate value, or an input file.
struct Argument {
  StringRef Text;
  std::optional<StringRef> Value;
  bool IsInput = false;

  bool is(std::initializer_list<StringRef> Names) const {
    return !IsInput && is_contained(Names, Text);
  }

  /// The value of an option spelled "Separate VALUE" or "JoinedVALUE".
  std::optional<StringRef> valueOf(StringRef Separate, StringRef Joined) const {
    if (Text == Separate)
      return Value;
    if (!IsInput && Text.starts_with(Joined))
      return Text.drop_front(Joined.size());
    return std::nullopt;
  }
};

/// What the command line asks for, as far as Heddle cares.
struct Request {
  bool HasLinkableInput = false;
  bool StopsBeforeLink = false;
  bool PartialLink = false;
  bool Static = false;
  bool ThreadSanitizer = false;
  bool Freestanding = false;
  bool NoDefaultLibraries = false;
  bool NarrowPointers = false;
  bool OtherTriple = false;
  bool HasSource = false;
  bool Shared = false;
  bool Lto = false;
  bool Quiet = false;
  bool AsksRemarks = false;
  /// The values of -fuse-ld= and --ld-path=.
  StringRef Linker, LinkerPath;

  bool namesLinker() const { return !Linker.empty() || !LinkerPath.empty(); }
  StringRef linker() const { return LinkerPath.empty() ? Linker : LinkerPath; }

  bool isForeign() const { return NarrowPointers || OtherTriple; }
};

/// An option missing here has its value taken for an input, which matters only
/// on a command line that has no real one.
bool takesValue(StringRef Option) {
  static constexpr StringLiteral Names[] = {"--config",
                                            "--language",
                                            "--output",
                                            "--param",
                                            "--sysroot",
                                            "-B",
                                            "-D",
                                            "-I",
                                            "-J",
                                            "-L",
                                            "-MF",
                                            "-MJ",
                                            "-MQ",
                                            "-MT",
                                            "-T",
                                            "-U",
                                            "-Xassembler",
                                            "-Xclang",
                                            "-Xflang",
                                            "-Xlinker",
                                            "-Xpreprocessor",
                                            "-e",
                                            "-idirafter",
                                            "-imacros",
                                            "-include",
                                            "-include-pch",
                                            "-iprefix",
                                            "-iquote",
                                            "-isysroot",
                                            "-isystem",
                                            "-ivfsoverlay",
                                            "-iwithprefix",
                                            "-l",
                                            "-mllvm",
                                            "-mmlir",
                                            "-module-dir",
                                            "-o",
                                            "-resource-dir",
                                            "-rpath",
                                            "-target",
                                            "-u",
                                            "-x",
                                            "-z"};
  return is_contained(Names, Option);
}

std::vector<Argument> split(ArrayRef<const char *> Args) {
  std::vector<Argument> Result;
  bool OnlyInputs = false;
  for (size_t I = 0; I < Args.size(); ++I) {
    StringRef Text = Args[I];
    if (OnlyInputs || Text == "-" || !Text.starts_with("-"))
      Result.push_back({Text, std::nullopt, true});
    else if (Text == "--")
      OnlyInputs = true;
    else if (takesValue(Text) && I + 1 < Args.size())
      Result.push_back({Text, Args[++I]});
    else
      Result.push_back({Text, std::nullopt});
  }
  return Result;
}

/// Clang precompiles a header instead of linking it.
bool isHeader(StringRef File, StringRef Language) {
  if (Language != "none")
    return Language.ends_with("-header");
  return is_contained({".h", ".H", ".hh", ".hpp", ".hxx"},
                      sys::path::extension(File));
}

bool isSource(StringRef File, StringRef Language) {
  StringRef Suffix = sys::path::extension(File);
  return Language != "none" ||
         (!is_contained({"", ".o", ".obj", ".lo", ".a", ".so"}, Suffix) &&
          !File.contains(".so."));
}

bool isRuntimeTriple(StringRef Name) {
  Triple Wanted(Triple::normalize(Name)), Own(LLVM_HOST_TRIPLE);
  return Wanted.getArch() == Own.getArch() && Wanted.getOS() == Own.getOS() &&
         (Wanted.getEnvironment() == Own.getEnvironment() ||
          !Wanted.hasEnvironment());
}

Request classify(ArrayRef<Argument> Args) {
  Request R;
  StringRef Language = "none";
  for (const Argument &A : Args) {
    StringRef Text = A.Text;
    R.HasSource |= A.IsInput && isSource(Text, Language);
    if (A.IsInput)
      R.HasLinkableInput |= !Text.empty() && !isHeader(Text, Language);
    else if (A.is({"-flto", "-fno-lto"}) || Text.starts_with("-flto="))
      R.Lto = Text != "-fno-lto";
    else if (Text.consume_front("-fuse-ld="))
      R.Linker = Text;
    else if (Text.consume_front("--ld-path="))
      R.LinkerPath = Text;
    else if (A.is({"-shared", "--shared"}))
      R.Shared = true;
    else if (Text.starts_with("-Rpass"))
      R.AsksRemarks = true;
    else if (Text == "-w")
      R.Quiet = true;
    else if (A.is({"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only",
                   "--emit-static-lib"}))
      R.StopsBeforeLink = true;
    else if (A.is({"-r", "-Wl,-r", "-Wl,--relocatable"}))
      R.PartialLink = true;
    else if (Text.starts_with("-l") || Text.starts_with("-Wl,") ||
             Text == "-Xlinker")
      R.HasLinkableInput = true;
    else if (A.is({"-static", "--static", "-static-pie"}))
      R.Static = true;
    else if (A.is({"-ffreestanding", "-fhosted"}))
      R.Freestanding = Text == "-ffreestanding";
    else if (A.is({"-nostdlib", "-nodefaultlibs", "-nolibc"}))
      R.NoDefaultLibraries = true;
    else if (A.is({"-m16", "-m32", "-mx32", "-m64"}))
      R.NarrowPointers = Text != "-m64";
    else if (auto Name = A.valueOf("-target", "--target="))
      R.OtherTriple = !isRuntimeTriple(*Name);
    else if (auto Name = A.valueOf("-x", "-x"))
      Language = *Name;
    else if (Text.consume_front("-fsanitize="))
      R.ThreadSanitizer |= is_contained(llvm::split(Text, ','), "thread");
    else if (Text.consume_front("-fno-sanitize="))
      R.ThreadSanitizer &=
          Text != "all" && !is_contained(llvm::split(Text, ','), "thread");
  }
  return R;
}

/// Parallel code could not be linked or run in these cases.
StringRef reasonToStayOut(const Request &R) {
  if (R.isForeign())
    return "Heddle's runtime was built for another target";
  if (R.Freestanding || R.NoDefaultLibraries)
    return "Heddle's runtime needs the C library";
  return {};
}

class Builder {
public:
  Builder(ArrayRef<const char *> RawArgs, const Toolchain &Tools)
      : Args(split(RawArgs)), R(classify(Args)), Tools(Tools),
        Plugin(Tools.Prefix + "/lib/libHeddle.so"), Reason(reasonToStayOut(R)) {
  }
  Command build();

private:
  bool linksWithLld() const {
    return R.namesLinker() ? sys::path::filename(R.linker()).contains("lld")
                           : R.Lto && Tools.HasLld;
  }
  void appendQuietly(ArrayRef<std::string> Words);
  void appendForCompiler(ArrayRef<std::string> Words);
  void appendOption(StringRef Option);
  void supportOption(StringRef Option);
  void appendPlugin();
  void appendUsers();
  void appendRuntime();
  void appendLinkTime();

  std::vector<Argument> Args;
  Request R;
  const Toolchain &Tools;
  std::string Plugin;
  StringRef Reason;
  SmallVector<StringRef, 4> PluginOptions;
  Command C;
};

/// Flang has no such brackets, and is given only what it will use.
void Builder::appendQuietly(ArrayRef<std::string> Words) {
  if (!Tools.Fortran)
    C.Args.emplace_back("--start-no-unused-arguments");
  append_range(C.Args, Words);
  if (!Tools.Fortran)
    C.Args.emplace_back("--end-no-unused-arguments");
}

void Builder::appendForCompiler(ArrayRef<std::string> Words) {
  if (!Tools.Fortran || R.HasSource)
    appendQuietly(Words);
}

/// Plain -mllvm also reaches the assembler, which loads no plugin.
void Builder::appendOption(StringRef Option) {
  std::string Pass = Tools.Fortran ? "-Xflang" : "-Xclang";
  if (Reason.empty())
    appendForCompiler({Pass, "-mllvm", Pass, Option.str()});
}

/// Adds what the compiler must do for one of the plugin's options.
void Builder::supportOption(StringRef Option) {
  if (!R.HasSource || !Reason.empty())
    return;
  auto [Name, Value] = Option.split('=');
  // Asking for remarks, even for none, keeps the line numbers.
  if ((Name == "heddle-dump" || Name == "heddle-measure") && !R.AsksRemarks)
    appendForCompiler({"-Rpass=^$"});
  if ((Name == "heddle-profile" || Name == "heddle-model") && !Tools.Fortran &&
      !Value.empty())
    appendForCompiler({"-Xclang", "-fdepfile-entry=" + Value.str()});
}

void Builder::appendPlugin() {
  if (!Tools.Fortran)
    appendQuietly({"-idirafter", Tools.Prefix + "/include"});
  if (!Reason.empty())
    return;
  C.Needs.push_back(Plugin);
  appendForCompiler({"-fpass-plugin=" + Plugin});
  // Flang would read the options before it loads a pass plugin.
  if (Tools.Fortran)
    appendForCompiler({"-Xflang", "-load", "-Xflang", Plugin});
  if (R.Lto && !linksWithLld())
    appendOption("-heddle-lto=compile");
}

void Builder::appendUsers() {
  for (const Argument &A : Args) {
    StringRef Option = A.valueOf("-mllvm", "-mllvm=").value_or("");
    if (A.IsInput) {
      // "--" is gone, because the runtime has to come after the inputs.
      bool LooksLikeOption = A.Text.starts_with("-") && A.Text != "-";
      C.Args.push_back((LooksLikeOption ? "./" : "") + A.Text.str());
    } else if (Option.ltrim('-').starts_with("heddle-")) {
      appendOption(Option);
      supportOption(Option.ltrim('-'));
      PluginOptions.push_back(Option);
    } else if (A.Text.starts_with("-Rpass") && A.Text.contains("heddle")) {
      if (R.Lto)
        appendQuietly({A.Text.str()});
      else
        appendForCompiler({A.Text.str()});
      if (A.Text.starts_with("-Rpass-missed") && !Reason.empty())
        C.Note = "remark: nothing is parallelized: " + Reason.str();
    } else {
      C.Args.push_back(A.Text.str());
      if (A.Value)
        C.Args.push_back(A.Value->str());
    }
  }
}

void Builder::appendRuntime() {
  std::string Dir =
      Tools.Prefix + (R.ThreadSanitizer && !R.Static ? "/lib/tsan" : "/lib");
  C.Needs.push_back(Dir + (R.Static ? "/libHeddleRT.a" : "/libHeddleRT.so"));
  std::vector<std::string> Words = {
      "-L" + Dir, "-Wl,--push-state,--as-needed,-lHeddleRT,--pop-state"};
  // A static PIE that has an rpath crashes in glibc's start-up code.
  if (!R.Static)
    append_values(Words, "-rpath", Dir);
  else if (!R.NoDefaultLibraries)
    Words.emplace_back("-lm");
  appendQuietly(Words);
}

/// Only lld loads plugins. The one in lib/heddle is a script that tells it to.
void Builder::appendLinkTime() {
  if (!linksWithLld()) {
    if (R.Lto && !R.Quiet)
      C.Note = "warning: only lld can run Heddle across files, but " +
               (R.namesLinker() ? "the linker is '" + R.linker().str() + "'"
                                : "it is not installed") +
               "; files that were compiled for lld stay serial";
    return;
  }
  std::vector<std::string> Words;
  auto ToLinker = [&](const Twine &Word) {
    append_values(Words, "-Xlinker", Word.str());
  };
  if (!R.namesLinker())
    Words.emplace_back("-fuse-ld=lld");
  if (!R.linker().contains('/') && R.LinkerPath.empty()) {
    Words.push_back("-B" + Tools.Prefix + "/lib/heddle");
  } else if (R.Lto) {
    ToLinker("--load-pass-plugin=" + Plugin);
    ToLinker("-mllvm=-load=" + Plugin);
  }
  if (R.Lto)
    for (StringRef Option : PluginOptions)
      ToLinker("-mllvm=" + Option);
  appendQuietly(Words);
}

Command Builder::build() {
  appendPlugin();
  appendUsers();
  // A last option that lacks its value must not take one of ours.
  bool Incomplete = !Args.empty() && !Args.back().IsInput &&
                    !Args.back().Value && takesValue(Args.back().Text);
  if (!R.HasLinkableInput || R.StopsBeforeLink || R.isForeign() || Incomplete)
    return C;
  if (!R.PartialLink)
    appendRuntime();
  // libtool links shared libraries with -nostdlib, and names libc itself.
  if (Reason.empty() || R.Shared || R.PartialLink)
    appendLinkTime();
  return C;
}

} // namespace

Command buildCommand(ArrayRef<const char *> Args, const Toolchain &Tools) {
  return Builder(Args, Tools).build();
}

} // namespace heddle::driver
