/* One compiled loop, as a module to load and as part of a static program. */
#include "heddle/runtime.h"

static void body(void *Context, int64_t Begin, int64_t End, void *Slot,
                 void *const *Bases) {
  (void)Context;
  (void)Bases;
  double Sum = 0;
  for (int64_t I = Begin; I < End; ++I)
    Sum += 1 / (double)(I + 1);
  *(double *)Slot = Sum;
}

static void combine(void *Context, const void *Slot) {
  *(double *)Context += *(const double *)Slot;
}

/* The last bits of the sum depend on where the blocks are cut. */
double harmonicSum(void) {
  static heddle_site Site = {8000, {0}};
  static const heddle_node Count = {.opcode = HEDDLE_OP_CONST, .imm = 100000};
  static const heddle_loop Loop = {
      .region = {.abi_version = HEDDLE_ABI_VERSION,
                 .flags = HEDDLE_REGION_FIXED_SHAPE | HEDDLE_REGION_FORCED,
                 .site = &Site,
                 .name = "SumLoop.c:1 harmonicSum",
                 .nodes = &Count,
                 .node_count = 1},
      .body = body,
      .combine = combine,
      .slot_bytes = sizeof(double)};
  double Sum = 0;
  heddle_run_loop(&Loop, &Sum, 1000000);
  return Sum;
}
