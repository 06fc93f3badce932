#ifdef __cplusplus
extern "C" {
#endif
struct matrix {
  unsigned *cells;
  int pitch;
};
struct triple {
  long first, second, third;
};
unsigned scramble(unsigned x);
unsigned undeclared(unsigned x);
struct triple split(unsigned x);
void smooth(const unsigned *in, unsigned *out, int n);
void smooth_column(const struct matrix *m, int column, int rows);
unsigned with_workspace(unsigned x, unsigned *work, int n);
unsigned with_history(unsigned x, unsigned *work, int n);
unsigned *same(unsigned *pointer);
#ifdef __cplusplus
}
#endif
