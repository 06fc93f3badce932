typedef struct {
  double x, y, z;
} Point;

typedef struct {
  int count;
  Point *centres;
  double *radii;
} Scene;

Point along(Point from, Point direction, double distance);
double separation(Point a, Point b);
Point normalized(Point p);

Scene *make_scene(int count);
double distance_to(const Scene *scene, Point p);
