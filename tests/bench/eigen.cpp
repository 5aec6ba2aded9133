// A numerical C++ program with OpenMP: heat flow in a square, by finite elements on Eigen. Each
// round integrates the elements with small dense matrices, and solves the sparse system. eigen
// [ROUNDS]
#include <cstdio>
#include <eigen3/Eigen/Dense>
#include <eigen3/Eigen/Sparse>
#include <string>
#include <vector>

using Eigen::Matrix4d;
using Eigen::Vector2d;
using Eigen::VectorXd;
using Corners = Eigen::Matrix<double, 2, 4>;
using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor>;

constexpr int CELLS = 96, NODES = (CELLS + 1) * (CELLS + 1), ITERATIONS = 60;

static int node_of(int cell, int corner) {
    return (cell / CELLS + corner / 2) * (CELLS + 1) + cell % CELLS + corner % 2;
}

// The mesh is bent differently in each round.
static Vector2d position(int node, double phase) {
    int row = node / (CELLS + 1), column = node % (CELLS + 1);
    return Vector2d(column + 0.3 * std::sin(row * 0.2 + phase), row) / CELLS;
}

static Corners shape_gradients(double x, double y) {
    Corners gradients;
    gradients << y - 1, 1 - y, -y, y, x - 1, -x, 1 - x, x;
    return gradients;
}

static Matrix4d element_matrix(const Corners &corners) {
    Matrix4d sum = Matrix4d::Zero();
    for (double x : {0.2113248654, 0.7886751346}) {
        for (double y : {0.2113248654, 0.7886751346}) {
            Corners local = shape_gradients(x, y);
            Eigen::PartialPivLU<Eigen::Matrix2d> jacobian(local * corners.transpose());
            Corners global = jacobian.solve(local);
            sum +=
                jacobian.determinant() / 4 * (global.transpose() * global + Matrix4d::Identity());
        }
    }
    return sum;
}

static Sparse assemble(double phase) {
    std::vector<Eigen::Triplet<double>> entries(size_t{16} * CELLS * CELLS);
#pragma omp parallel for
    for (int cell = 0; cell < CELLS * CELLS; cell++) {
        Corners corners;
        for (int i = 0; i < 4; i++)
            corners.col(i) = position(node_of(cell, i), phase);
        Matrix4d element = element_matrix(corners);
        for (int i = 0; i < 16; i++)
            entries[cell * 16 + i] = {node_of(cell, i / 4), node_of(cell, i % 4), element(i)};
    }
    Sparse matrix(NODES, NODES);
    matrix.setFromTriplets(entries.begin(), entries.end());
    return matrix;
}

int main(int argc, char **argv) {
    int rounds = argc > 1 ? std::stoi(argv[1]) : 20;
    VectorXd heat = VectorXd::LinSpaced(NODES, 0, 1);
    for (int round = 0; round < rounds; round++) {
        Sparse matrix = assemble(round * 0.1);
        // With both triangles, Eigen multiplies on all threads.
        Eigen::ConjugateGradient<Sparse, Eigen::Lower | Eigen::Upper> solver(matrix);
        solver.setMaxIterations(ITERATIONS);
        heat = solver.solve(VectorXd::LinSpaced(NODES, 0, 1) + heat).normalized();
    }
    std::printf("%.6f\n", heat.sum());
}
