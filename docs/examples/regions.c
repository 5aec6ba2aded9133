// Two OpenMP regions: one that the threads share evenly, and one that they do not.
#include <stdio.h>

enum { ROWS = 400, COLUMNS = 500000 };

static double sum_row(int columns) {
    double sum = 0;
    for (int column = 1; column <= columns; column++)
        sum += 1.0 / column;
    return sum;
}

__attribute__((noinline)) static double square(void) {
    double sum = 0;
#pragma omp parallel for schedule(static) reduction(+ : sum)
    for (int row = 0; row < ROWS; row++)
        sum += sum_row(COLUMNS / 2 + row % 2);
    return sum;
}

// Later rows are longer, so with two threads the second gets three quarters of the work.
__attribute__((noinline)) static double triangle(void) {
    double sum = 0;
#pragma omp parallel for schedule(static) reduction(+ : sum)
    for (int row = 0; row < ROWS; row++)
        sum += sum_row(row * (COLUMNS / ROWS));
    return sum;
}

int main(void) {
    printf("%f\n", square() + triangle());
}
