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
  bool StopsBeforeFinalLink = false;
  bool Static = false;
  bool ThreadSanitizer = false;
  bool Freestanding = false;
  bool NoDefaultLibraries = false;
  bool NarrowPointers = false;
  bool OtherTriple = false;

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
                                            "-L",
                                            "-MF",
                                            "-MJ",
                                            "-MQ",
                                            "-MT",
                                            "-T",
                                            "-U",
                                            "-Xassembler",
                                            "-Xclang",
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
    if (A.IsInput)
      R.HasLinkableInput |= !Text.empty() && !isHeader(Text, Language);
    else if (A.is({"-c", "-S", "-E", "-r", "-Wl,-r", "-Wl,--relocatable",
                   "--emit-static-lib"}))
      R.StopsBeforeFinalLink = true;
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

void appendQuietly(Command &C, ArrayRef<std::string> Args) {
  C.Args.emplace_back("--start-no-unused-arguments");
  append_range(C.Args, Args);
  C.Args.emplace_back("--end-no-unused-arguments");
}

void appendRuntime(Command &C, const Request &R, StringRef LibDir) {
  std::string Dir =
      LibDir.str() + (R.ThreadSanitizer && !R.Static ? "/tsan" : "");
  C.Needs.push_back(Dir + (R.Static ? "/libHeddleRT.a" : "/libHeddleRT.so"));
  std::vector<std::string> Args = {
      "-L" + Dir, "-Wl,--push-state,--as-needed,-lHeddleRT,--pop-state"};
  // A static PIE that has an rpath crashes in glibc's start-up code.
  if (!R.Static)
    append_values(Args, "-rpath", Dir);
  else if (!R.NoDefaultLibraries)
    Args.emplace_back("-lm");
  appendQuietly(C, Args);
}

} // namespace

Command buildCommand(ArrayRef<const char *> RawArgs, StringRef LibDir) {
  std::vector<Argument> Args = split(RawArgs);
  Request R = classify(Args);
  StringRef Reason = reasonToStayOut(R);

  Command C;
  if (Reason.empty()) {
    C.Needs.push_back(LibDir.str() + "/libHeddle.so");
    appendQuietly(C, {"-fpass-plugin=" + C.Needs.back()});
  }

  for (const Argument &A : Args) {
    StringRef Option = A.valueOf("-mllvm", "-mllvm=").value_or("");
    if (A.IsInput) {
      // "--" is gone, because the runtime has to come after the inputs.
      bool LooksLikeOption = A.Text.starts_with("-") && A.Text != "-";
      C.Args.push_back((LooksLikeOption ? "./" : "") + A.Text.str());
    } else if (Option.ltrim('-').starts_with("heddle-")) {
      // Plain -mllvm also reaches the assembler, which loads no plugin.
      if (Reason.empty())
        appendQuietly(C, {"-Xclang", "-mllvm", "-Xclang", Option.str()});
    } else if (A.Text.starts_with("-Rpass") && A.Text.contains("heddle")) {
      appendQuietly(C, {A.Text.str()});
      if (A.Text.starts_with("-Rpass-missed"))
        C.Remark = Reason;
    } else {
      C.Args.push_back(A.Text.str());
      if (A.Value)
        C.Args.push_back(A.Value->str());
    }
  }

  // A last option that lacks its value must not take one of ours.
  bool Incomplete = !Args.empty() && !Args.back().IsInput &&
                    !Args.back().Value && takesValue(Args.back().Text);
  if (R.HasLinkableInput && !R.StopsBeforeFinalLink && !R.isForeign() &&
      !Incomplete)
    appendRuntime(C, R, LibDir);
  return C;
}

} // namespace heddle::driver
