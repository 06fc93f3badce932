// The default scheduler.
#ifndef HEDDLE_PASSES_SCHEDULE_AUTO_H
#define HEDDLE_PASSES_SCHEDULE_AUTO_H

#include "Budget.h"
#include "PlanBuilder.h"
#include "heddle/Schedule/Model.h"

namespace heddle {

/// The user's model if it is of the kind asked for, or else the built-in one.
struct Models {
  std::optional<Model> Own;

  const Model &get(ModelKind Kind) const {
    return Own && Own->Kind == Kind ? *Own : Model::builtIn(Kind);
  }
};

struct Solution {
  Candidate Best;
  /// The steps that led to it.
  std::string Origin = {};
  /// No plan of whole tasks is shorter.
  bool Proved = false;
};

double defaultEffort(const TaskGraph &G);

/// Takes the best of the schedulers that fit the budget, searches from there,
/// and then frees what processors it can. \p Heft is HEFT's plan.
Solution scheduleAuto(const Problem &Input, Candidate Heft, const Models &Nets,
                      Budget &Effort);

} // namespace heddle

#endif
