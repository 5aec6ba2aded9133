// Rank N calls leaf N + 1 times.
#include <mpi.h>

static void leaf(void) {}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i <= rank; i++)
        leaf();
    return MPI_Finalize();
}
