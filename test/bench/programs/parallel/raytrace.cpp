// Graphics: spheres with shadows and reflections. Small value types, member
// functions and references.
#include "../bench.h"
#include <cmath>

namespace {

struct Vec {
  float x, y, z;
  Vec operator+(Vec v) const { return {x + v.x, y + v.y, z + v.z}; }
  Vec operator-(Vec v) const { return {x - v.x, y - v.y, z - v.z}; }
  Vec operator*(float s) const { return {x * s, y * s, z * s}; }
  float dot(Vec v) const { return x * v.x + y * v.y + z * v.z; }
  Vec unit() const { return *this * (1 / std::sqrt(dot(*this))); }
};

struct Sphere {
  Vec center, color;
  float radius;
};

struct Scene {
  Sphere *spheres;
  int count;
  Vec sun;

  NOINLINE int nearest(const Vec &from, const Vec &ray, float &depth) const {
    int hit = -1;
    depth = 1e30f;
    for (int i = 0; i < count; ++i) {
      Vec offset = spheres[i].center - from;
      float along = offset.dot(ray);
      float inside = along * along - offset.dot(offset) +
                     spheres[i].radius * spheres[i].radius;
      if (inside < 0)
        continue;
      float t = along - std::sqrt(inside);
      if (t > 1e-3f && t < depth) {
        depth = t;
        hit = i;
      }
    }
    return hit;
  }

  Vec trace(Vec from, Vec ray) const {
    Vec light = {0, 0, 0};
    for (float weight = 1; weight > 0.05f; weight *= 0.5f) {
      float depth;
      int hit = nearest(from, ray, depth);
      if (hit < 0)
        return light + Vec{0.4f, 0.6f, 0.9f} * weight;
      from = from + ray * depth;
      Vec normal = (from - spheres[hit].center).unit();
      if (normal.dot(sun) > 0 && nearest(from, sun, depth) < 0)
        light = light + spheres[hit].color * (weight * normal.dot(sun));
      ray = ray - normal * (2 * ray.dot(normal));
    }
    return light;
  }
};

void render(const Scene &scene, Vec *film, int width, int height) {
#pragma omp parallel for schedule(dynamic, 2)
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x) {
      Vec ray = {float(x - width / 2), float(height / 2 - y), float(width)};
      film[y * width + x] = scene.trace({0, 1, 0}, ray.unit());
    }
}

} // namespace

int main(int argc, char **argv) {
  int width = size_argument(argc, argv, 1, 900);
  int height = size_argument(argc, argv, 2, 600);
  int count = size_argument(argc, argv, 3, 100);
  uint64_t seed = 10;
  auto random = [&] { return float(random_unit(&seed)); };
  Scene scene = {new Sphere[count], count, Vec{1, 2, -1}.unit()};
  for (int i = 0; i < count; ++i)
    scene.spheres[i] = {{12 * random() - 6, 4 * random() - 3, 8 + 9 * random()},
                        {random(), random(), random()},
                        0.2f + 0.5f * random()};
  Vec *film = new Vec[width * height];
  render(scene, film, width, height);
  print_checksum("film", film, sizeof(Vec) * width * height);
  delete[] film;
  delete[] scene.spheres;
}
