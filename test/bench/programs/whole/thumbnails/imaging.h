/* Shrinks a square image of 8-bit pixels with a Lanczos filter. */
void shrink(const unsigned char *image, int size, unsigned char *small,
            int small_size);
/* The light that a pixel's value stands for. */
double to_linear(int value);
