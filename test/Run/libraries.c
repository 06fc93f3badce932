// RUN: %same-result %s %t --library --flags=-rdynamic
// RUN: %same-result %s %t --library --flags='-rdynamic -fsemantic-interposition' --no-tsan
// A library whose functions the program replaces, and which it unloads.
#include "run.h"

#ifdef LIBRARY

// Harmless as written here, but the program's versions are the ones that run.
NOINLINE void exported_hook(u32 *p) { *p = churn(*p); }
__attribute__((weak)) void weak_hook(u32 *p) { *p = churn(*p); }
__attribute__((visibility("hidden"))) NOINLINE void hidden_hook(u32 *p) {
  *p = churn(*p);
}

SERIAL void calls_exported(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    exported_hook(a + i);
}

SERIAL void calls_weak(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    weak_hook(a + i);
}

PARALLEL void calls_hidden(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    hidden_hook(a + i);
}

#else

#include <dlfcn.h>
#include <unistd.h>

static u32 state;
void exported_hook(u32 *p) { *p = state = churn(state + *p); }
void weak_hook(u32 *p) { exported_hook(p); }

HARNESS void call(void *library, const char *name, u32 *a) {
  ((void (*)(u32 *, int))dlsym(library, name))(a, N);
}

int main(int argc, char **argv) {
  char path[4096];
  snprintf(path, sizeof path, "%s.so", argv[0]);
  for (int round = 0; round < 5; round++) {
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
      abort();
    TRY(call(library, "calls_exported", a));
    TRY(call(library, "calls_weak", a));
    // Workers may still be on their way out of the library's code.
    TRY(call(library, "calls_hidden", a), dlclose(library));
    usleep(round * 1000);
  }
}

#endif
