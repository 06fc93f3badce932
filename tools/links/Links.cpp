// mpirun heddle-links NETWORK.json
#include "heddle/train.h"
#include <cstdio>

int main(int Argc, char **Argv) {
  int Rank = 0, Status = 2;
  MPI_Init(&Argc, &Argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &Rank);
  if (Argc == 2 && Argv[1][0] != '-')
    Status = heddle_measure_links(MPI_COMM_WORLD, Argv[1]) ? 1 : 0;
  if (Rank == 0 && Status == 1)
    fprintf(stderr, "heddle-links: error: %s\n", heddle_trainer_error());
  if (Rank == 0 && Status == 2)
    fputs("usage: mpirun heddle-links NETWORK.json\n", stderr);
  MPI_Finalize();
  return Status;
}
