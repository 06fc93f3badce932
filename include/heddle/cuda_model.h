/* The interface between tensor graphs compiled for CUDA and their runtime.
 * Programs use the header that `heddle compile` writes, not this one.
 *
 * Every layout and number in this header is ABI. */
#ifndef HEDDLE_CUDA_MODEL_H
#define HEDDLE_CUDA_MODEL_H

#include "heddle/model.h"

#ifdef __cplusplus
extern "C" {
#endif

#define HEDDLE_CUDA_THREADS 256 /* in a block */
#define HEDDLE_CUDA_JOIN UINT32_MAX
#define HEDDLE_CUDA_COSTS_VERSION 1

/* Besides those of heddle_model_status. */
enum heddle_cuda_status {
  HEDDLE_CUDA_NO_DRIVER = -5,
  HEDDLE_CUDA_NO_DEVICE = -6,
  HEDDLE_CUDA_NO_MEMORY = -7,
  HEDDLE_CUDA_FAILED = -8
};

/* A place counts bytes: first through the weights, and then through the memory
 * of a call, which begins with its status. */

enum heddle_cuda_library {
  HEDDLE_CUDA_NO_LIBRARY,
  HEDDLE_CUDA_PRODUCT,
  /* A convolution, whose result is its output, its image or its filter. */
  HEDDLE_CUDA_FORWARD,
  HEDDLE_CUDA_BACKWARD_DATA,
  HEDDLE_CUDA_BACKWARD_FILTER
};

/* As in BLAS, column by column: c = a b. */
typedef struct heddle_cuda_product {
  int64_t a, b, c; /* places */
  int64_t transpose_a, transpose_b, m, n, k, lda, ldb, ldc;
  int64_t count, stride_a, stride_b, stride_c;
} heddle_cuda_product;

/* The filter is packed. Sizes and strides go: batch, channel, row, column. */
typedef struct heddle_cuda_convolution {
  int64_t image, filter, output; /* places */
  int64_t image_sizes[4], image_strides[4], output_sizes[4], output_strides[4];
  int64_t window[2], padding[2], stride[2], dilation[2], groups;
} heddle_cuda_convolution;

/* Kernel K is named kK. Its parameters, of 64 bits each, are a range of tiles,
 * the batch size, the address of the status, and the addresses of its places.
 * From first_number on come its count of tiles, its places, and the record for
 * its library. That library, if it is at hand, may stand in for the kernel. */
typedef struct heddle_cuda_kernel {
  uint64_t key; /* in a file of costs */
  uint32_t first_number, place_count;
  uint32_t library, element_bytes;
} heddle_cuda_kernel;

typedef struct heddle_cuda_launch {
  double from, to; /* its part of the tiles */
  uint32_t kernel; /* or HEDDLE_CUDA_JOIN */
  uint32_t stream;
  /* Its grid, unless it has fewer tiles. It grows with a batch that is larger
   * than planned, up to the most. */
  uint32_t blocks, most_blocks;
  uint32_t first_wait, wait_count; /* among the model's waits */
} heddle_cuda_launch;

/* An image for the emulator is a zero word and then one of these for each
 * kernel. Each thread of each block calls it. */
typedef struct heddle_cuda_host_kernel {
  void (*run)(void **parameters, int64_t thread, int64_t block, int64_t blocks,
              void *shared, void (*barrier)(void));
  int64_t shared_bytes, parameter_count;
} heddle_cuda_host_kernel;

typedef struct heddle_cuda_model {
  uint32_t abi_version;
  uint32_t argument_count, tensor_count;
  uint32_t kernel_count, launch_count, number_count;
  const heddle_cuda_kernel *kernels;
  const heddle_cuda_launch *launches;
  const uint32_t *waits; /* numbers of launches */
  const char *image;     /* PTX, or for the emulator */
  const void *weights;
  int64_t weight_bytes, planned_batch;
  /* The numbers begin with each tensor's place and bytes, and the last place.
   */
  void (*measure)(int64_t batch, int64_t *numbers);
  int32_t (*admit)(int64_t batch);
  const char *messages;
  void **state; /* null at first */
} heddle_cuda_model;

/* The tensors may be the host's or the device's. Calls take turns. */
int heddle_cuda_run(const heddle_cuda_model *model, void *const *tensors,
                    int64_t batch);
/* The text lasts until this thread's next call. */
const char *heddle_cuda_error(const heddle_cuda_model *model, int status);
/* Frees all that the model holds on the device. */
void heddle_cuda_release(const heddle_cuda_model *model);

/* The mean time of so many replays of the graph, without the copies, on the
 * arguments of the last call. */
int heddle_cuda_time(const heddle_cuda_model *model, int64_t batch, int replays,
                     double *milliseconds);
/* Measures each kernel, and gives the text of a file of costs. That lasts until
 * this thread's next calibration. */
int heddle_cuda_calibrate(const heddle_cuda_model *model, int64_t batch,
                          const char **costs);

#ifdef __cplusplus
}
#endif

#endif
