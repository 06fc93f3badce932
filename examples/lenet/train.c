// Trains LeNet on Fashion-MNIST with the step that `heddle compile` has made.
// Usage: train FOLDER [EPOCHS]
#include "lenet.h"
#include "step.h"
#include <stdio.h>
#include <stdlib.h>

enum { BATCH = MOST_ROWS };
static float *weights[TENSORS], *gradients[TENSORS], *velocities[TENSORS];
static unsigned short seed[3];

// Stochastic gradient descent with momentum. Returns the mean loss.
static double train(const struct examples *set, float rate) {
  double total = 0;
  size_t steps = (set->count + BATCH - 1) / BATCH;
  for (size_t step = 0; step < steps; step++) {
    draw(set, BATCH, seed);
    int status = step_run(images, labels, ALL(weights), &loss, scores,
                          ALL(gradients), BATCH);
    if (status)
      fail("step", step_error(status));
    total += loss / BATCH;
    for (int t = 0; t < TENSORS; t++)
      for (int i = 0; i < sizes[t]; i++) {
        // The decay also keeps the velocities clear of slow subnormal numbers.
        velocities[t][i] = 0.9f * velocities[t][i] + gradients[t][i] / BATCH +
                           5e-4f * weights[t][i];
        weights[t][i] -= rate * velocities[t][i];
      }
  }
  return total / steps;
}

int main(int argc, char **argv) {
  int epochs = argc > 2 ? atoi(argv[2]) : 8;
  if (argc < 2 || argc > 3 || epochs < 1)
    fail("usage", "train FOLDER [EPOCHS]");
  struct examples training = load(argv[1], "train", 0, 1);
  struct examples test = load(argv[1], "t10k", 0, 1);
  allocate(weights);
  allocate(gradients);
  allocate(velocities);
  initialize(weights);
  for (int epoch = 0; epoch < epochs; epoch++) {
    double start = now();
    double mean = train(&training, 0.03f * (epochs - epoch) / epochs);
    double seconds = now() - start;
    printf("epoch %d: loss %.4f, test accuracy %.2f%%, %.1f s\n", epoch + 1,
           mean, 100.0 * count_right(&test, weights) / test.count, seconds);
    fflush(stdout);
  }
}
