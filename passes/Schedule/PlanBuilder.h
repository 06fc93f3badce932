// A plan under construction, one task at a time.
#ifndef HEDDLE_PASSES_SCHEDULE_PLANBUILDER_H
#define HEDDLE_PASSES_SCHEDULE_PLANBUILDER_H

#include "Memory.h"
#include "Timeline.h"

namespace heddle {

/// When a task's inputs are all present. Only on the processor that sends the
/// last one can that be sooner than elsewhere.
struct Arrival {
  double Elsewhere = 0;
  double AtSender = 0;
  ProcessorId Sender = NoProcessor;

  void include(ProcessorId From, double Finish, double Transfer) {
    double Arrives = Finish + Transfer;
    if (From == Sender) {
      AtSender = std::max(AtSender, Finish);
    } else if (Arrives > Elsewhere) {
      AtSender = std::max(Elsewhere, Finish);
      Sender = From;
    } else {
      AtSender = std::max(AtSender, Arrives);
    }
    Elsewhere = std::max(Elsewhere, Arrives);
  }
  double on(ProcessorId P) const { return P == Sender ? AtSender : Elsewhere; }
};

/// A place that a task could take.
struct Offer {
  ProcessorId Processor = NoProcessor;
  Timeline::Slot Slot = {Never, 0};
  double Finish = Never;
};

/// A plan of whole tasks and its length. The default one stands for failure.
struct Candidate {
  std::vector<Placement> Tasks;
  double Length = Never;

  explicit operator bool() const { return Length != Never; }
};

/// Places tasks, each after its predecessors, into the first gap that fits.
class PlanBuilder {
public:
  explicit PlanBuilder(const Problem &Input);

  void reset();

  Arrival arrival(TaskId T) const {
    Arrival Inputs;
    for (const Arc &A : Input->G.predecessors(T))
      Inputs.include(Result.Tasks[A.Other].Processor, Finish[A.Other], A.Cost);
    return Inputs;
  }
  /// Processors from this one on need no look: they are empty, and like an
  /// empty one before them.
  ProcessorId horizon() const {
    return Input->Uniform && Input->Reserved.empty()
               ? std::min(Opened + 1, Input->M->size())
               : Input->M->size();
  }
  bool admits(TaskId T, ProcessorId P) const { return Memory.admits(T, P); }
  Offer offer(TaskId T, ProcessorId P, double Ready) const {
    double Duration = Input->duration(T, P);
    Timeline::Slot Slot = Lines[P].find(Ready, Duration);
    return {P, Slot, Slot.Start + Duration};
  }
  /// The offer that finishes first, on the lowest-numbered of such processors.
  /// It has no processor if the task fits in no memory.
  Offer bestOffer(TaskId T) const;
  void place(TaskId T, const Offer &Where);

  double endOf(ProcessorId P) const { return Lines[P].end(); }
  double finishOf(TaskId T) const { return Finish[T]; }
  const Candidate &result() const { return Result; }

private:
  const Problem *Input;
  MemoryLedger Memory;
  std::vector<Timeline> Lines;
  std::vector<double> Finish;
  Candidate Result;
  ProcessorId Opened = 0;
  double CheapestTask = Never;
};

enum class Slide : uint8_t { EitherWay, OnlyLater };

/// Starts each task as early as it can on the processor that \p Tasks gives it,
/// after the tasks that come before it there in \p Order.
Candidate retime(const Problem &Input, llvm::ArrayRef<TaskId> Order,
                 llvm::ArrayRef<Placement> Tasks,
                 Slide Direction = Slide::EitherWay);

/// Reads a plan for the reversed problem from its end, as a plan for \p Input
/// that is no longer.
Candidate turnAround(const Problem &Input, const Candidate &Reversed);

} // namespace heddle

#endif
