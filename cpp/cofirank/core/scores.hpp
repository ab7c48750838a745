// The known entries of a matrix, row by row.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cofirank/core/matrix.hpp"

namespace cofirank {

// A caller's two-dimensional array, with NaN for an unknown entry. Strides are in bytes.
template <class Value>
struct DenseView {
  const void* data;
  Index rows, cols, row_stride, col_stride;
};

// Compressed sparse rows. Within a row, columns ascend. The factories check their input.
struct Scores {
  Index rows = 0, cols = 0;
  Eigen::VectorXi starts, columns;
  Vector values;

  template <class Value>
  static Scores from_dense(const DenseView<Value>& dense);
  static Scores from_sparse(Index rows, Index cols, const std::int64_t* starts, const int* columns,
                            const double* values, Index entries);

  Index entries() const { return starts[rows]; }
  Index count(Index row) const { return starts[row + 1] - starts[row]; }
  const int* columns_of(Index row) const { return columns.data() + starts[row]; }
  Eigen::Map<const Vector> values_of(Index row) const {
    return {values.data() + starts[row], count(row)};
  }
  Index shortest_row() const;
  Index longest_row() const;

  // The scores' standard deviation, but at most three times that within the median row: neither
  // a few wild scores nor the rows' levels say how the columns differ. Never zero.
  double spread() const;

  Scores transposed() const;
};

}  // namespace cofirank
