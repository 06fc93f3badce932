// RUN: %same-result %s %t
// Regions entered before and after main, and from several threads at once.
#include "run.h"
#include <pthread.h>

SHARED_BODY u32 work(int n, u32 salt) {
  u32 sum = 0;
  for (int i = 0; i < n; i++)
    sum += churn(i + salt);
  return sum;
}
PARALLEL u32 before_main(int n, u32 salt) { return work(n, salt); }
PARALLEL u32 in_threads(int n, u32 salt) { return work(n, salt); }
KERNEL u32 at_thread_exit(int n, u32 salt) { return work(n, salt); }
KERNEL u32 after_main(int n, u32 salt) { return work(n, salt); }

__attribute__((constructor(101))) static void earliest() {
  // Registered before the first region, so it runs after any clean-up.
  atexit([] { printf("early handler %u\n", after_main(N, 1)); });
  printf("constructor %u\n", before_main(N, 2));
}

__attribute__((destructor(101))) static void latest() {
  printf("destructor %u\n", after_main(N, 3));
}

static struct Global {
  Global() { printf("global %u\n", before_main(N, 4)); }
  ~Global() { printf("~global %u\n", after_main(N, 5)); }
} global;

static pthread_key_t key;

static void *thread_main(void *slot) {
  u32 *result = (u32 *)slot;
  pthread_setspecific(key, slot);
  for (int round = 0; round < 10; round++)
    *result = in_threads(N / 4, *result);
  return nullptr;
}

int main() {
  atexit([] { printf("late handler %u\n", after_main(N, 6)); });
  pthread_key_create(
      &key, [](void *slot) { *(u32 *)slot = at_thread_exit(N, *(u32 *)slot); });
  // The second wave reuses whatever the first left behind.
  for (int wave = 0; wave < 2; wave++) {
    pthread_t threads[4];
    u32 *results = fresh(5);
    for (int i = 0; i < 4; i++)
      pthread_create(&threads[i], nullptr, thread_main, results + i);
    results[4] = in_threads(N, results[4]);
    for (pthread_t thread : threads)
      pthread_join(thread, nullptr);
    show("threads", results, 5);
  }
}
