// The inner loops. Each reads the rows of a padded factor matrix that `picks` lists, and keeps
// its sums in registers.
#pragma once

#include "cofirank/core/matrix.hpp"

namespace cofirank {

// out = the sum of weights[i] * factors.row(picks[i])
void combine(ConstRows factors, const int* picks, const double* weights, Index count, double* out);

// The same for kLanes sets of weights, which then share their reads. `out` has a row for each.
void combine_lanes(ConstRows factors, const int* picks, const double* const* weights, Index count,
                   double* out);

// out[i] = factors.row(picks[i]) . vector
void project(ConstRows factors, const int* picks, Index count, const double* vector, double* out);

// gram += sign * the sum of each picked row's outer product. Only the upper triangle is valid.
void add_outer_products(ConstRows factors, const int* picks, Index count, double sign,
                        Matrix& gram);

// The whole of factors' * factors.
Matrix gram_of(ConstRows factors);

// factors = factors * square, whose missing last rows count as zeros
void transform(Rows factors, const Matrix& square);

}  // namespace cofirank
