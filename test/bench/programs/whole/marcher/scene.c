#include "scene.h"
#include "../../bench.h"

Scene *make_scene(int count) {
  Scene *scene = malloc(sizeof *scene);
  scene->count = count;
  scene->centres = malloc(count * sizeof(Point));
  scene->radii = malloc(count * sizeof(double));
  uint64_t seed = 5;
  for (int i = 0; i < count; i++) {
    scene->centres[i].x = 6 * random_unit(&seed) - 3;
    scene->centres[i].y = 4 * random_unit(&seed) - 2;
    scene->centres[i].z = 5 + 3 * random_unit(&seed);
    scene->radii[i] = 0.2 + 0.5 * random_unit(&seed);
  }
  return scene;
}

double distance_to(const Scene *scene, Point p) {
  double nearest = p.y + 2.5;
  for (int i = 0; i < scene->count; i++) {
    double d = separation(p, scene->centres[i]) - scene->radii[i];
    if (d < nearest)
      nearest = d;
  }
  return nearest;
}
