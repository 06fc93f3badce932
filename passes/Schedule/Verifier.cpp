// The legality rules, sharing no logic with any scheduler.
#include "heddle/Schedule/Plan.h"
#include "heddle/Schedule/Text.h"
#include <algorithm>
#include <cmath>
#include <tuple>

using namespace llvm;

namespace heddle {
namespace {

/// A whole task, or one processor's part of a divided one.
struct Piece {
  TaskId Task;
  ProcessorId Processor;
  double Start, Finish;
};

class Verifier {
public:
  Verifier(const TaskGraph &G, const Machine &M) : G(G), M(M) {}

  Error cutIntoPieces(const Plan &P);
  Error checkEdges() const;
  Error checkOverlaps();
  Error checkMemory(const Plan &P) const;

private:
  Error addPiece(TaskId T, Placement At, uint64_t Iterations);
  Error checkEdge(const Edge &E, const Piece &From, const Piece &To) const;
  ArrayRef<Piece> piecesOf(TaskId T) const {
    return ArrayRef(Pieces).slice(First[T], First[T + 1] - First[T]);
  }

  const TaskGraph &G;
  const Machine &M;
  std::vector<Piece> Pieces;
  std::vector<size_t> First;
};

} // namespace

/// Forgives only rounding, as when another tool adds in a different order.
static bool exceeds(double Value, double Limit) {
  return Value > Limit * (1 + 1e-13);
}

Error Verifier::addPiece(TaskId T, Placement At, uint64_t Iterations) {
  if (At.Processor >= M.size())
    return createStringError(describeTask(G, T) + " is on processor " +
                             Twine(At.Processor) + ", but the last one is " +
                             Twine(M.size() - 1));
  if (!std::isfinite(At.Start) || At.Start < 0)
    return createStringError(describeTask(G, T) + " starts at " +
                             formatNumber(At.Start) +
                             "; a start must be finite and not negative");
  double Fraction = double(Iterations) / double(G.task(T).Range);
  Pieces.push_back({T, At.Processor, At.Start,
                    At.Start + M.duration(G.cost(T) * Fraction, At.Processor)});
  return Error::success();
}

Error Verifier::cutIntoPieces(const Plan &P) {
  std::vector<Share> Shares = P.Shares;
  std::ranges::sort(Shares, {}, &Share::Task);
  auto Next = Shares.begin();
  Pieces.reserve(G.size() + Shares.size());
  for (TaskId T = 0; T < G.size(); ++T) {
    First.push_back(Pieces.size());
    uint64_t Left = G.task(T).Range;
    for (; Next != Shares.end() && Next->Task == T; ++Next) {
      if (Next->Iterations == 0 || Next->Iterations >= Left)
        return createStringError(
            "the shares of " + describeTask(G, T) +
            " do not fit its range of " + Twine(G.task(T).Range) +
            ": each of them, and the task itself, needs an iteration");
      Left -= Next->Iterations;
      if (Error Failure =
              addPiece(T, {Next->Processor, Next->Start}, Next->Iterations))
        return Failure;
    }
    if (Error Failure = addPiece(T, P.Tasks[T], Left))
      return Failure;
  }
  First.push_back(Pieces.size());
  if (Next != Shares.end())
    return createStringError("a share names task " + Twine(Next->Task) +
                             " of only " + Twine(G.size()));
  return Error::success();
}

Error Verifier::checkEdge(const Edge &E, const Piece &From,
                          const Piece &To) const {
  if (exceeds(From.Finish, To.Start))
    return createStringError(
        describeTask(G, E.To) + " starts at " + formatNumber(To.Start) +
        ", before its predecessor " + describeTask(G, E.From) +
        " finishes at " + formatNumber(From.Finish));
  if (From.Processor != To.Processor && exceeds(From.Finish + E.Cost, To.Start))
    return createStringError(
        describeTask(G, E.To) + " starts at " + formatNumber(To.Start) +
        " on processor " + Twine(To.Processor) + ", before the transfer from " +
        describeTask(G, E.From) + " on processor " + Twine(From.Processor) +
        " arrives at " + formatNumber(From.Finish + E.Cost));
  return Error::success();
}

Error Verifier::checkEdges() const {
  for (TaskId T = 0; T < G.size(); ++T) {
    // Only the last piece to finish, and the last elsewhere, can bind.
    ArrayRef<Piece> Parts = piecesOf(T);
    const Piece *Last = std::ranges::max_element(Parts, {}, &Piece::Finish);
    const Piece *Elsewhere = Last;
    for (const Piece &Part : Parts)
      if (Part.Processor != Last->Processor &&
          (Elsewhere == Last || Part.Finish > Elsewhere->Finish))
        Elsewhere = &Part;
    for (const Arc &A : G.successors(T))
      for (const Piece &To : piecesOf(A.Other))
        for (const Piece *From : {Last, Elsewhere})
          if (Error Failure = checkEdge(G.edges()[A.EdgeIndex], *From, To))
            return Failure;
  }
  return Error::success();
}

Error Verifier::checkOverlaps() {
  std::ranges::sort(Pieces, {}, [](const Piece &Part) {
    return std::tie(Part.Processor, Part.Start, Part.Finish, Part.Task);
  });
  const Piece *Busy = nullptr;
  for (const Piece &Part : Pieces) {
    if (!Busy || Busy->Processor != Part.Processor) {
      Busy = &Part;
      continue;
    }
    if (exceeds(Busy->Finish, Part.Start) && exceeds(Part.Finish, Busy->Start))
      return createStringError(
          describeTask(G, Part.Task) + " starts at " +
          formatNumber(Part.Start) + " and overlaps " +
          describeTask(G, Busy->Task) + ", which holds processor " +
          Twine(Part.Processor) + " from " + formatNumber(Busy->Start) +
          " to " + formatNumber(Busy->Finish));
    if (Part.Finish > Busy->Finish)
      Busy = &Part;
  }
  return Error::success();
}

Error Verifier::checkMemory(const Plan &P) const {
  std::vector<long double> Held(M.size());
  for (TaskId T = 0; T < G.size(); ++T)
    Held[P.Tasks[T].Processor] += G.task(T).Memory;
  for (ProcessorId Q = 0; Q < M.size(); ++Q)
    if (Held[Q] > M.Processors[Q].Memory * (1 + 1e-11))
      return createStringError("the tasks on processor " + Twine(Q) + " need " +
                               formatNumber(static_cast<double>(Held[Q])) +
                               " of memory, but it has " +
                               formatNumber(M.Processors[Q].Memory));
  return Error::success();
}

Error verifyPlan(const TaskGraph &G, const Machine &M, const Plan &P) {
  if (Error Failure = M.validate())
    return Failure;
  if (P.Tasks.size() != G.size())
    return createStringError("the plan places " + Twine(P.Tasks.size()) +
                             " tasks, but the graph has " + Twine(G.size()));
  Verifier V(G, M);
  if (Error Failure = V.cutIntoPieces(P))
    return Failure;
  if (Error Failure = V.checkEdges())
    return Failure;
  if (Error Failure = V.checkOverlaps())
    return Failure;
  return V.checkMemory(P);
}

} // namespace heddle
