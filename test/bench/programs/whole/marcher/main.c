/* Graphics: marches rays through a distance field. The loop, the scene and the
 * vector arithmetic are in three files, which meet in a full LTO link. */
#include "../../bench.h"
#include "scene.h"

static float brightness(const Scene *scene, Point direction) {
  Point at = {0, 0, 0};
  for (int step = 0; step < 80; step++) {
    double d = distance_to(scene, at);
    if (d < 1e-3 || d > 20)
      return (float)(1 - step / 80.0);
    at = along(at, direction, d);
  }
  return 0;
}

int main(int argc, char **argv) {
  int size = size_argument(argc, argv, 1, 400);
  Scene *scene = make_scene(size_argument(argc, argv, 2, 24));
  float *image = malloc(sizeof(float) * size * size);
#pragma omp parallel for schedule(dynamic)
  for (int y = 0; y < size; y++)
    for (int x = 0; x < size; x++)
      image[y * size + x] = brightness(
          scene, normalized((Point){x - size / 2, size / 2 - y, size}));
  print_checksum("image", image, sizeof(float) * size * size);
}
