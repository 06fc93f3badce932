// heddle compile
#include "Compiler.h"
#include "OtherCommands.h"
#include "heddle/MLIR/Passes.h"
#include "heddle/Schedule/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace heddle::tensors {

namespace {
Error compile();

Command Compile("compile", CompileSummary, compile);
cl::opt<std::string> Model(cl::Positional, cl::Required, cl::sub(Compile),
                           cl::desc("MODEL.mlir"));
cl::opt<std::string> Output("o", cl::Required, cl::sub(Compile),
                            cl::value_desc("libNAME.so"),
                            cl::desc("The library to write"));
cl::opt<std::string> Header(
    "header", cl::sub(Compile), cl::value_desc("file"),
    cl::desc("The header to write (default: NAME.h, beside the library)"));
cl::opt<std::string> Prefix(
    "name", cl::sub(Compile), cl::value_desc("NAME"),
    cl::desc("The start of the functions' names (default: the library's)"));
cl::opt<int64_t>
    Batch("batch", cl::sub(Compile), cl::init(PipelineOptions().UsualBatch),
          cl::value_desc("size"),
          cl::desc("The size of a dynamic batch to plan for (default: 32)"));
cl::opt<std::string>
    PtxPath("ptx", cl::sub(Compile), cl::value_desc("file"),
            cl::desc("Also write the kernels for --target cuda here"));
CompileFlags Flags(Compile);

std::string identifierFrom(StringRef Text) {
  std::string Name(Text);
  std::ranges::replace_if(Name, [](char C) { return !isAlnum(C); }, '_');
  return Name.empty() || isDigit(Name[0]) || Text == "heddle_model"
             ? "model" + Name
             : Name;
}

Error compile() {
  StringRef FileName = sys::path::filename(Output),
            Stem = FileName.split('.').first;
  if (Stem != "lib")
    Stem.consume_front("lib");
  std::string Name = identifierFrom(Prefix.empty() ? Stem : Prefix);
  if (!Prefix.empty() && Name != Prefix)
    return createStringError("--name " + quote(Prefix) +
                             " cannot begin a name in C");
  SmallString<128> HeaderPath(Header.empty() ? sys::path::parent_path(Output)
                                             : Header);
  if (Header.empty())
    sys::path::append(HeaderPath, Name + ".h");
  for (StringRef Path :
       {StringRef(Output), HeaderPath.str(), StringRef(PtxPath)})
    if (sys::fs::equivalent(Path, Model))
      return inFile(Path, createStringError("this would overwrite the model"));
  if (!PtxPath.empty() && Flags.Target != "cuda")
    return createStringError("--ptx needs --target cuda");
  if (HeaderPath == Output || PtxPath == Output || HeaderPath == PtxPath)
    return createStringError("each output needs a file of its own");

  Compiler Own(Flags);
  if (Error Failure = Own.import(Model))
    return Failure;
  if (Error Failure = Own.plan(Batch))
    return Failure;
  Expected<std::string> Library = Own.link(Name, FileName);
  if (!Library)
    return Library.takeError();
  if (Error Failure =
          writeOutput(Output, [&](raw_ostream &OS) { OS << *Library; }))
    return Failure;
  if (Error Failure = writeOutput(HeaderPath, [&](raw_ostream &OS) {
        writeHeader(OS, Name, Own.Types);
      }))
    return Failure;
  if (!PtxPath.empty())
    if (Error Failure =
            writeOutput(PtxPath, [&](raw_ostream &OS) { OS << Own.Ptx; }))
      return Failure;
  printFigures(outs(), Own.Figures);
  return Error::success();
}
} // namespace

} // namespace heddle::tensors
