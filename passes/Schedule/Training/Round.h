// One round of training: what the two learners are given.
#ifndef HEDDLE_PASSES_SCHEDULE_TRAINING_ROUND_H
#define HEDDLE_PASSES_SCHEDULE_TRAINING_ROUND_H

#include "heddle/Schedule/Training.h"

namespace heddle {

/// Draws a graph of up to \p Tasks tasks, and a machine for it.
Exercise drawExercise(const TrainingOptions &Options, unsigned Tasks,
                      Random &Rng);

struct Round {
  const TrainingOptions &Options;
  Checkpoint &State;
  /// Seeded by the round's number.
  Random Rng;
  /// From 0 in the first round towards 1 in the last.
  double Progress;

  /// One Adam step along \p Gradient, a sum over \p Count examples, which it
  /// then clears.
  void descend(std::vector<float> &Gradient, size_t Count);
};

/// Each returns its mean loss.
double runFittedQRound(Round &R);
double runDeepQRound(Round &R);

} // namespace heddle

#endif
