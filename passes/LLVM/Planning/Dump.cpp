#include "heddle/LLVM/Planning/Dump.h"
#include "heddle/LLVM/Planning/Places.h"
#include "heddle/LLVM/Planning/Report.h"
#include "heddle/Profile/Report.h"
#include "heddle/Schedule/Writers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace heddle {

namespace {
std::string safeForFileName(StringRef Text) {
  std::string Name = Text.take_front(80).str();
  for (char &C : Name)
    C = isAlnum(C) || C == '.' || C == '-' ? C : '_';
  return Name;
}

std::string absolute(StringRef Folder, StringRef File) {
  SmallString<256> Path(sys::path::is_absolute(File) ? "" : Folder);
  sys::path::append(Path, File);
  if (!sys::fs::make_absolute(Path))
    sys::path::remove_dots(Path);
  return std::string(Path);
}

/// Files in different folders may have one name, and so has every full LTO
/// link.
std::string stemOf(const Module &M) {
  std::string Identity = absolute("", M.getSourceFileName());
  for (StringRef File : Options::recordedFiles(M))
    Identity += File;
  return formatv("{0}.{1:x-8}",
                 safeForFileName(sys::path::filename(M.getSourceFileName())),
                 uint32_t(xxh3_64bits(Identity)));
}

class Dumper {
public:
  Dumper(const Module &M, Planner &Planned, StringRef Folder)
      : Planned(Planned), Folder(Folder), Stem(stemOf(M)) {}
  Error run();

private:
  Error write(const Twine &Name, function_ref<void(raw_ostream &)> Contents);
  std::string nameOf(const GraphRegion &R, const Function &F) const {
    return formatv("{0}.{1}.{2}", Stem, safeForFileName(sourceName(F)),
                   R.Number);
  }
  Error writeGraphs(const FunctionPlan &Plan);
  Finding describe(const Place &Where, const FunctionPlan &Plan) const;
  Report report();

  Planner &Planned;
  StringRef Folder;
  std::string Stem;
};

Error Dumper::write(const Twine &Name,
                    function_ref<void(raw_ostream &)> Contents) {
  if (std::error_code Failure = sys::fs::create_directories(Folder))
    return createFileError(Folder, Failure);
  return writeToOutput((Folder + "/" + Name).str(), [&](raw_ostream &OS) {
    Contents(OS);
    return Error::success();
  });
}

Error Dumper::writeGraphs(const FunctionPlan &Plan) {
  for (const GraphRegion &R : Plan.Graphs)
    for (bool Dot : {true, false})
      if (Error Failure =
              write(nameOf(R, *Plan.F) + (Dot ? ".dot" : ".json"),
                    [&](raw_ostream &OS) {
                      Dot ? writeDot(OS, *R.Graph, R.Processors, R.Schedule)
                          : writeJson(OS, *R.Graph, R.Processors, R.Schedule);
                    }))
        return Failure;
  return Error::success();
}

Finding Dumper::describe(const Place &Where, const FunctionPlan &Plan) const {
  Finding Result;
  Result.Key = Where.Key;
  Result.Function = sourceName(*Plan.F);
  if (const DILocation *At = Where.At) {
    Result.File = absolute(At->getDirectory(), At->getFilename());
    Result.Line = At->getLine();
  }
  if (const Declined *D = Where.Refused) {
    Result.Kind = D->Why.Kind;
    Result.Text = describeCause(*D);
    Result.Advice = D->Why.Advice;
    return Result;
  }
  Result.Region = Where.Parallel->Number;
  std::tie(Result.Kind, Result.Text) = remarkOn(*Where.Parallel, Plan);
  for (const LoopRegion &R : Plan.Loops)
    if (&R == Where.Parallel && !R.HasInner)
      Result.Width = double(R.Iterations.asConstant().value_or(0));
  for (const GraphRegion &R : Plan.Graphs)
    if (&R == Where.Parallel) {
      Result.Graph = nameOf(R, *Plan.F) + ".json";
      Result.Width =
          R.Graph->work() / makespan(*R.Graph, R.Processors, R.Schedule);
    }
  return Result;
}

Report Dumper::report() {
  std::vector<std::pair<const FunctionPlan *, std::vector<Place>>> Places;
  Timings::InstructionSet InRegions;
  for (const auto &[F, Plan] : Planned.Plans)
    if (!isImported(*F))
      for (const Place &Each :
           Places.emplace_back(&Plan, placesOf(Plan, Planned)).second)
        if (Each.Parallel)
          InRegions.insert_range(Each.Code);

  Timings Serial(Planned.FAM, std::move(InRegions));
  Report Result;
  for (auto &[Plan, Own] : Places) {
    double Calls = Serial.calls(*Plan->F);
    Result.Counted |= Plan->F->hasProfileData();
    Result.SerialCycles += Calls * Serial.ownCycles(*Plan->F);
    // Code that lies in several regions counts for the largest.
    llvm::sort(Own, [](const Place &A, const Place &B) {
      return std::pair(A.Code.size(), A.Key) > std::pair(B.Code.size(), B.Key);
    });
    Timings::InstructionSet Counted;
    for (Place &Each : Own) {
      Finding &New = Result.Findings.emplace_back(describe(Each, *Plan));
      if (Each.Parallel)
        erase_if(Each.Code, [&](auto *I) { return !Counted.insert(I).second; });
      New.Cycles =
          Calls * (Each.Parallel ? Planned.Times : Serial).cycles(Each.Code);
    }
  }
  return Result;
}

Error Dumper::run() {
  for (const auto &[_, Plan] : Planned.Plans)
    if (Error Failure = writeGraphs(Plan))
      return Failure;
  return write(Stem + ReportExtension,
               [&](raw_ostream &OS) { report().write(OS); });
}
} // namespace

Error dumpPlans(const Module &M, Planner &Planned, StringRef Folder) {
  return Dumper(M, Planned, Folder).run();
}

} // namespace heddle
