#include "scene.h"
#include <math.h>

Point along(Point from, Point direction, double distance) {
  return (Point){from.x + distance * direction.x,
                 from.y + distance * direction.y,
                 from.z + distance * direction.z};
}

double separation(Point a, Point b) {
  Point d = along(a, b, -1);
  return sqrt(d.x * d.x + d.y * d.y + d.z * d.z);
}

Point normalized(Point p) {
  Point origin = {0, 0, 0};
  return along(origin, p, 1 / separation(p, origin));
}
