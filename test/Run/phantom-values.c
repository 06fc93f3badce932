// Values that only the optimizer carries from one iteration to the next.
// RUN: %same-result %s %t
#include "run.h"

struct hit {
  u32 distance, colour;
};

static NOINLINE int intersect(u32 ray, u32 object, struct hit *at) {
  *at = (struct hit){churn(ray + object), object};
  return at->distance & 1;
}

// The fields stay in memory until this is inlined.
static u32 paint(const struct hit *at) { return at->distance + at->colour; }

SHARED_BODY int find_hit(u32 ray, struct hit *nearest) {
  int found = 0;
  for (u32 object = 0; object < ray % 5; object++) {
    struct hit at;
    if (intersect(ray, object, &at) &&
        (!found || at.distance < nearest->distance))
      *nearest = at, found = object + 1;
  }
  return found;
}

// It has no value at first, which is not the same as keeping the last one.
PARALLEL void declared_inside(u32 *a, int n) {
  for (int i = 0; i < n; i++) {
    struct hit nearest;
    if (find_hit(a[i], &nearest))
      a[i] = paint(&nearest);
  }
}

KERNEL void declared_outside(u32 *a, int n) {
  struct hit nearest = {1, 2};
  for (int i = 0; i < n; i++) {
    find_hit(a[i], &nearest);
    a[i] = paint(&nearest);
  }
}

double zoom = 3;
unsigned short *palette;

// The optimizer cannot tell that this writes nothing but its own variable.
NOINLINE void bounce(u32 *out, const unsigned short *colour, int depth) {
  u32 next = 0;
  if (depth > 0)
    bounce(&next, palette + *colour % 16, depth - 1);
  *out = churn(next + *colour);
}

NOINLINE void zoom_in(u32 *out, const unsigned short *colour, int depth) {
  bounce(out, colour, depth);
  zoom += 1.0 / 4096;
}

SHARED_BODY void render(u32 *a, int n,
                        void shade(u32 *, const unsigned short *, int)) {
  for (int i = 0; i < n; i++) {
    u32 ray = churn(i * zoom), colour = 0;
    if (ray & 1)
      shade(&colour, palette, ray % 4);
    a[i] = colour;
  }
}
PARALLEL void reloaded(u32 *a, int n) { render(a, n, bounce); }
KERNEL void really_changed(u32 *a, int n) { render(a, n, zoom_in); }

// The old value is kept on purpose.
KERNEL void stale_copy(u32 *a, int n) {
  double seen = zoom;
  for (int i = 0; i < n; i++) {
    u32 colour;
    zoom_in(&colour, palette, 1);
    a[i] = colour + i * seen;
    if (a[i] & 1)
      seen = zoom;
  }
}

int main(void) {
  palette = (unsigned short *)fresh(16);
  TRY(declared_inside(a, N));
  TRY(declared_outside(a, N));
  TRY(reloaded(a, N));
  TRY(really_changed(a, N));
  TRY(stale_copy(a, N));
}
