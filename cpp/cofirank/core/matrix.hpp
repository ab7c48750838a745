// The dense types that the library shares.
#pragma once

#include <Eigen/Core>

namespace cofirank {

using Index = Eigen::Index;
using Vector = Eigen::VectorXd;
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// Whole consecutive rows of a Matrix.
using Rows = Eigen::Map<Matrix>;
using ConstRows = Eigen::Map<const Matrix>;

// Factor matrices are padded with zero columns to a whole number of packets.
constexpr int kLanes = 4;
using Packet = Eigen::Array<double, kLanes, 1>;

constexpr Index padded(Index size) { return (size + kLanes - 1) / kLanes * kLanes; }

template <class Dense>
ConstRows view(const Dense& rows) {
  return {rows.data(), rows.rows(), rows.cols()};
}

template <class Dense>
Eigen::Map<Vector> flat(Dense&& rows) {
  return {rows.data(), rows.size()};
}

}  // namespace cofirank
