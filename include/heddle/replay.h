/* Plans an application's own task graph once, and runs it many times on the
 * executor that compiled programs use. Link with -lHeddleReplay.
 *
 * A function that fails returns NULL or a negative number, and
 * heddle_last_error says why. */
#ifndef HEDDLE_REPLAY_H
#define HEDDLE_REPLAY_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The cause of the calling thread's latest failure. It lasts until the next. */
const char *heddle_last_error(void);

/* Graphs ------------------------------------------------------------------ */

typedef struct heddle_dag heddle_dag;

heddle_dag *heddle_dag_create(void);

/* Reads DOT or JSON. Tasks are numbered in the order of the file. */
heddle_dag *heddle_dag_load(const char *path);

void heddle_dag_destroy(heddle_dag *dag);

/* Returns the task's number; they count from 0. `name` may be NULL. Costs may
 * be in any one unit. They are checked, with the edges, when a plan is made. */
int64_t heddle_dag_add_task(heddle_dag *dag, const char *name, double cost);

/* `to` runs after `from`, and later by `cost` if on another processor. */
int heddle_dag_add_edge(heddle_dag *dag, uint32_t from, uint32_t to,
                        double cost);

uint32_t heddle_dag_size(const heddle_dag *dag);

/* The name lasts until the graph changes. */
const char *heddle_dag_task_name(const heddle_dag *dag, uint32_t task);
double heddle_dag_task_cost(const heddle_dag *dag, uint32_t task);

/* Plans ------------------------------------------------------------------- */

/* A plan keeps its own copy of the graph. */
typedef struct heddle_plan heddle_plan;

/* With 0 `processors`, plans for those that this process may use; any plan runs
 * on any number of threads. A NULL `scheduler` stands for "auto". */
heddle_plan *heddle_plan_make(const heddle_dag *dag, uint32_t processors,
                              const char *scheduler);

/* Reads what heddle_plan_save or `heddle plan` wrote. Fails unless it is a
 * legal plan for `dag`. */
heddle_plan *heddle_plan_load(const heddle_dag *dag, const char *path);

/* Writes JSON, atomically. Returns 0. */
int heddle_plan_save(const heddle_plan *plan, const char *path);

void heddle_plan_destroy(heddle_plan *plan);

/* Returns 0 to go on. It must not throw or jump out. */
typedef int (*heddle_task_function)(void *context, uint32_t task);

/* Calls `run` once for each task, after its predecessors, and returns 0. Once a
 * task returns anything else, no more are started: the call waits for those
 * that are running, and returns the first such value.
 *
 * Several threads may run one plan at once, and a task may run a plan. */
int heddle_plan_run(heddle_plan *plan, heddle_task_function run, void *context);

#ifdef __cplusplus
}
#endif

#endif
