unsigned mix(unsigned x);
unsigned digest(unsigned x);
void fill_row(unsigned *row, int n);
unsigned next_ticket(unsigned x);
void own_loop(unsigned *values, int n);
