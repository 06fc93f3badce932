// heddle run
#include "Compiler.h"
#include "OtherCommands.h"
#include "heddle/Schedule/Text.h"
#include "heddle/model.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include <chrono>
#include <map>

using namespace llvm;

namespace heddle::tensors {

namespace {
Error run();

Command Run("run", RunSummary, run);
cl::list<std::string> Words(cl::Positional, cl::OneOrMore, cl::sub(Run),
                            cl::desc("MODEL.mlir"));
cl::list<std::string> Inputs("input", cl::sub(Run), cl::value_desc("a.npy ..."),
                             cl::desc("The arguments, in order"));
cl::list<std::string> Outputs("output", cl::sub(Run),
                              cl::value_desc("r.npy ..."),
                              cl::desc("Where the results go, in order"));
cl::opt<unsigned> Repeat(
    "repeat", cl::sub(Run), cl::value_desc("count"),
    cl::desc(
        "Run so many times more, and show the plan's figures and the time"));
CompileFlags Flags(Run);

struct Files {
  std::vector<std::string> Models, In, Out;
};

/// --input and --output may be repeated, or be followed by several files.
Files sortWords() {
  Files All;
  std::map<unsigned, std::pair<std::vector<std::string> *, StringRef>> InOrder;
  for (auto [Given, To] : {std::pair(std::addressof(Inputs), &All.In),
                           {std::addressof(Outputs), &All.Out},
                           {std::addressof(Words), nullptr}})
    for (auto [Number, Word] : enumerate(*Given))
      InOrder[Given->getPosition(Number)] = {To, Word};
  std::vector<std::string> *Open = &All.Models;
  for (auto [To, Word] : make_second_range(InOrder)) {
    Open = To ? To : Open;
    bool IsModel =
        !To && All.Models.empty() && !Word.ends_with_insensitive(".npy");
    (IsModel ? &All.Models : Open)->emplace_back(Word);
  }
  return All;
}

Error checkCount(StringRef Flag, StringRef Noun, size_t Given,
                 ArrayRef<TensorType> Types) {
  if (Given == Types.size())
    return Error::success();
  std::string Some = join(
      map_range(Types.take_front(12), [](auto &T) { return T.text(); }), ", ");
  return createStringError(
      Flag + " has " + Twine(Given) + (Given == 1 ? " file" : " files") +
      ", but the model has " + Twine(Types.size()) + " " + Noun +
      (Types.size() == 1 ? "" : "s") + (Types.empty() ? "" : ": ") + Some +
      (Types.size() > 12 ? ", ..." : ""));
}

/// The first dynamic size settles the batch size, which is 0 until then.
Error checkInput(const Array &Given, const TensorType &Type, size_t Number,
                 int64_t &Batch) {
  std::string Needs = ", but argument " + utostr(Number) + " is " + Type.text();
  if (Given.Element != Type.Element)
    return createStringError("its type is " + Given.Element.name() + Needs);
  if (Batch && is_contained(Type.Sizes, "batch"))
    Needs += ", with a batch size of " + itostr(Batch);
  for (auto [Size, Text] : zip(Given.Shape, Type.Sizes))
    if (!Batch && Text == "batch" &&
        ((Batch = Size) < 1 || Batch > HEDDLE_MAX_BATCH))
      return createStringError("its shape is " + shapeText(Given.Shape) +
                               ", but a batch size must be from 1 to " +
                               Twine(HEDDLE_MAX_BATCH));
  if (Given.Shape != Type.ShapeAt(Batch))
    return createStringError("its shape is " + shapeText(Given.Shape) + Needs);
  return Error::success();
}

Error call(const LoadedGraph &Library, ArrayRef<Array> Tensors, int64_t Batch,
           StringMap<double> &Figures) {
  auto *Model = Library.find<void>("graph_model");
  auto *Call = Library.find<int(void *, void *const *, int64_t)>(
      Library.IsForGpu ? "heddle_cuda_run" : "heddle_model_run");
  SmallVector<void *, 16> Pointers;
  for (const Array &Each : Tensors)
    Pointers.push_back(Each.Data->getBufferStart());
  std::vector<double> Times;
  for (uint64_t Round = 0; Round <= Repeat; ++Round) {
    auto Start = std::chrono::steady_clock::now();
    if (int Status = Call(Model, Pointers.data(), Batch))
      return Library.failure(Status);
    if (Round)
      Times.push_back(std::chrono::duration<double, std::milli>(
                          std::chrono::steady_clock::now() - Start)
                          .count());
  }
  sort(Times);
  if (!Times.empty())
    std::tie(Figures["best"], Figures["median"]) =
        std::pair(Times[0], Times[Times.size() / 2]);
  return Error::success();
}

Error run() {
  Files Given = sortWords();
  if (Given.Models.size() != 1)
    return createStringError(
        "name one model, and its tensors after --input and --output");
  for (const std::string &Path : Given.Out)
    if (sys::fs::equivalent(Path, Given.Models[0]) ||
        (count(Given.Out, Path) > 1 && Path != "/dev/null"))
      return inFile(Path,
                    createStringError("each result needs a file of its own"));
  Compiler Own(Flags);
  if (Error Failure = Own.import(Given.Models[0]))
    return Failure;
  if (Error Failure = checkCount("--input", "argument", Given.In.size(),
                                 Own.Types.Arguments))
    return Failure;
  if (!Repeat || !Given.Out.empty())
    if (Error Failure = checkCount("--output", "result", Given.Out.size(),
                                   Own.Types.Results))
      return Failure;
  std::vector<Array> Tensors;
  int64_t Batch = 0;
  for (auto [Number, Path, Type] : enumerate(Given.In, Own.Types.Arguments)) {
    Expected<Array> Values = readNpy(Path);
    if (!Values)
      return Values.takeError();
    if (Error Failure = checkInput(*Values, Type, Number, Batch))
      return inFile(Path, std::move(Failure));
    Tensors.push_back(std::move(*Values));
  }
  Batch = std::max<int64_t>(Batch, 1);
  for (const TensorType &Type : Own.Types.Results) {
    std::vector<int64_t> Shape = Type.ShapeAt(Batch);
    // The call refuses such a batch size.
    std::ranges::replace_if(Shape, [](int64_t Size) { return Size < 0; }, 0);
    Expected<Array> Room = Array::make(Type.Element, Shape);
    if (!Room)
      return Room.takeError();
    Tensors.push_back(std::move(*Room));
  }

  if (Error Failure = Own.plan(Batch))
    return Failure;
  Expected<LoadedGraph> Library = Own.load();
  if (!Library)
    return Library.takeError();
  if (Error Failure = call(*Library, Tensors, Batch, Own.Figures))
    return Failure;
  for (auto [Path, Values] :
       zip(Given.Out, drop_begin(Tensors, Given.In.size())))
    if (Error Failure =
            writeOutput(Path, [&](raw_ostream &OS) { writeNpy(OS, Values); }))
      return Failure;
  if (Repeat)
    printFigures(outs(), Own.Figures);
  return Error::success();
}
} // namespace

} // namespace heddle::tensors
