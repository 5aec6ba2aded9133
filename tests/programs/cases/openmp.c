// A pool's threads serve several regions, and are still there at exit.
// flags: -fopenmp
// calls: task 30
// calls: step 300000
// under: task step
#include "case.h"

static void task(void) {
    REPEAT(10000)
        step();
}

int main(void) {
    REPEAT(3) {
#pragma omp parallel for num_threads(4)
        for (int i = 0; i < 10; i++)
            task();
    }
    return 0;
}
