#include <stdio.h>

double harmonicSum(void);

int main(void) { return fprintf(stderr, "%a\n", harmonicSum()) < 0; }
