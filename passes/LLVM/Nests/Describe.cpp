// A tiling in words.
#include "heddle/LLVM/Nests/Tiling.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace heddle::nests {

namespace {
void print(raw_ostream &OS, const Nest &N, const Reference &R) {
  constexpr const char *Names[] = {"memory", "temporary", "result"};
  OS << ' ' << Names[R.To->Is] << find_if(N.Arrays, [&](const Array &A) {
                                    return &A == R.To;
                                  }) - N.Arrays.begin();
  for (Expr Subscript : R.Subscripts)
    OS << '[' << Subscript << ']';
  if (!R.To->Written)
    OS << '(' << R.Offset << ')';
}

void print(raw_ostream &OS, const Nest &N, const Part &P,
           const Order::Entry &Own) {
  const Statement &S = *Own.Of;
  OS << "        statement";
  for (auto [Number, R] : enumerate(S.references())) {
    OS << (Number == S.Writes.size() ? " from" : "");
    print(OS, N, *R);
  }
  OS << (S.When ? " if the data says so" : "") << "\n          at (";
  interleaveComma(P.Band, OS, [&](const Axis &A) { OS << A.Of.at(&S).At; });
  OS << "), in the order (";
  interleaveComma(Own.Time, OS);
  OS << formatv("), {0}, {1:f2} cycles\n",
                Own.Inner.Vectorizes ? "vector" : "scalar", Own.Inner.Cycles);
  if (const Shortcut *Quick = P.shortcutFor(S))
    OS << formatv("          {0}, {1:f2} cycles, {2} obstacles\n",
                  Quick->Blocked ? "kernel" : "shortcut", Quick->cycles(),
                  Quick->Obstacles.size());
}
} // namespace

std::string describe(const Tiling &Plan) {
  const Part &P = Plan.heaviest();
  const Statement &Lead = P.lead();
  SmallVector<std::string, 6> Sizes;
  for (int Loop = 0; Loop < int(Lead.Around.size()); ++Loop) {
    const Axis *Own = P.axisOf(Lead, Loop);
    Sizes.push_back(Own && Own->Size.size <= UINT16_MAX ? utostr(Own->Size.size)
                                                        : "all");
  }
  SmallVector<std::string, 6> Notes{"tiles of " + join(Sizes, " x ")};
  if (any_of(P.Band, [](const Axis &A) { return A.isSkewed(); }))
    Notes.push_back("skewed");
  const Shortcut *Quick = P.shortcutFor(Lead);
  const Sweep &Way = P.sweepOf(Lead);
  if (Quick && Quick->Blocked)
    Notes.push_back(
        ("with a " + Twine(Quick->Blocked->Rows) + " x " +
         Twine(Quick->Blocked->columns()) + " register kernel" +
         (Quick->Blocked->PackedAcross.empty() ? "" : " on packed operands"))
            .str());
  else if (Way.Against >= 0)
    Notes.push_back("swept along diagonals");
  else if (Way.Loop >= 0 && Way.Loop + 1 < int(Lead.Around.size()))
    Notes.push_back("interchanged");
  size_t Parts = 0;
  for (const Phase &Each : Plan.Phases) {
    Parts += Each.Parts.size();
    if (any_of(Each.Parts, [&](const Part &Other) { return &Other == &P; }))
      Notes.push_back(Each.IsWavefront ? "as a wavefront"
                      : Each.Spread    ? "in parallel"
                                       : "on one thread");
  }
  if (Parts > 1)
    Notes.push_back(("in " + Twine(Parts) + " parts and " +
                     Twine(Plan.Phases.size()) +
                     (Plan.Phases.size() > 1 ? " phases" : " phase"))
                        .str());
  if (auto Count = count_if(Plan.Buffers, [](auto &B) { return B.Of; }))
    Notes.push_back(
        ("with " + Twine(Count) + " expanded variable" + (Count > 1 ? "s" : ""))
            .str());
  return join(Notes, ", ");
}

void print(raw_ostream &OS, const Nest &N, const Tiling &Plan) {
  OS << formatv(
      "    cycles {0:e1} ({1:e1} in the cache), from {2:e1} ({3:e1})\n",
      Plan.Tiled.Cold, Plan.Tiled.Warm, Plan.Original.Cold, Plan.Original.Warm);
  for (auto [Number, Each] : enumerate(Plan.Phases)) {
    OS << "    phase " << Number << (Each.IsWavefront ? ", a wavefront" : "")
       << ", spread over " << Each.Spread << " of " << Each.AxisCount
       << " axes\n";
    for (const heddle_phase_wait &Wait : Each.Waits)
      OS << "      waits for "
         << (any_of(Wait.axes, [](int Own) { return Own >= 0; })
                 ? "neighbours in"
                 : "all of")
         << " phase " << Wait.phase << '\n';
    for (const Part &P : Each.Parts) {
      OS << "      part";
      for (const Axis &A : P.Band)
        OS << ' ' << A.Size.size << (A.Parallel ? " parallel" : " ordered");
      OS << '\n';
      for (const Order::Entry &Own : P.General.Entries)
        print(OS, N, P, Own);
    }
  }
  for (const Tiling::Buffer &Each : Plan.Buffers)
    OS << "    " << (Each.Private ? "private" : "shared") << " buffer of "
       << Each.Bytes << " bytes\n";
}

} // namespace heddle::nests
