// Decompositions of small symmetric matrices. They are slow to compile, so they live in one file.
#pragma once

#include "cofirank/core/matrix.hpp"

namespace cofirank {

struct Spectrum {
  Vector values;  // ascending
  Matrix axes;    // an eigenvector per column
};

Spectrum spectrum_of(const Matrix& symmetric);

Matrix product(const Matrix& left, const Matrix& right);

// Overwrites `right` with the solution, and `positive` with scratch. A direction in which the
// matrix is singular counts as nearly flat, so the solution is always finite but may be huge.
void solve_positive(Rows positive, Eigen::Map<Vector> right);

}  // namespace cofirank
