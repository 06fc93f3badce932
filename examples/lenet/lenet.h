// What the two training programs share: the data, the weights and the test.
#ifndef LENET_H
#define LENET_H

#include <stddef.h>
#include <stdint.h>

enum { PIXELS = 28 * 28, CLASSES = 10, MOST_ROWS = 64, TENSORS = 10 };
#define ALL(t) t[0], t[1], t[2], t[3], t[4], t[5], t[6], t[7], t[8], t[9]

// Each layer's weights, and then its biases.
extern const int sizes[TENSORS];

// One batch, and what the network makes of it.
extern float images[MOST_ROWS * PIXELS], scores[MOST_ROWS * CLASSES], loss;
extern int64_t labels[MOST_ROWS];

struct examples {
  size_t count;
  unsigned char *pixels, *labels;
};

_Noreturn void fail(const char *subject, const char *cause);
double now(void);

// One of so many shards of the set "train" or "t10k".
struct examples load(const char *folder, const char *set, int shard,
                     int shards);
// Fills the batch with rows at random.
void draw(const struct examples *from, int rows, unsigned short seed[3]);
size_t count_right(const struct examples *set, float *const *weights);

void allocate(float **tensors);
// Always the same weights.
void initialize(float *const *weights);

#endif
