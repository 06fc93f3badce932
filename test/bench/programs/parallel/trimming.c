// Trimmed means of many sensors' readings, each sorted in place by a heap sort.
#include "../bench.h"

static void sift(double *heap, int parent, int size) {
  for (int child = 2 * parent + 1; child < size; child = 2 * parent + 1) {
    if (child + 1 < size && heap[child + 1] > heap[child])
      child++;
    if (heap[parent] >= heap[child])
      break;
    double lower = heap[parent];
    heap[parent] = heap[child];
    heap[child] = lower;
    parent = child;
  }
}

static void trimmed_means(double *readings, double *means, int sensors,
                          int count) {
#pragma omp parallel for
  for (int s = 0; s < sensors; s++) {
    double *own = readings + (size_t)s * count;
    for (int i = count / 2 - 1; i >= 0; i--)
      sift(own, i, count);
    for (int end = count - 1; end > 0; end--) {
      double largest = own[0];
      own[0] = own[end];
      own[end] = largest;
      sift(own, 0, end);
    }
    double sum = 0;
    for (int i = count / 10; i < count - count / 10; i++)
      sum += own[i];
    means[s] = sum / (count - count / 10 * 2);
  }
}

int main(int argc, char **argv) {
  int sensors = size_argument(argc, argv, 1, 1000);
  int count = size_argument(argc, argv, 2, 4000);
  double *readings = malloc((size_t)sensors * count * sizeof *readings);
  double *means = malloc(sensors * sizeof *means);
  uint64_t state = 1;
  for (long i = 0; i < (long)sensors * count; i++)
    readings[i] = random_unit(&state);
  trimmed_means(readings, means, sensors, count);
  print_checksum("means", means, sensors * sizeof *means);
}
