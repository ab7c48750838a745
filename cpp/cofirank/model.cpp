#include "cofirank/model.hpp"

#include <cmath>
#include <stdexcept>

#include "cofirank/core/kernels.hpp"
#include "cofirank/core/random.hpp"
#include "cofirank/core/small_algebra.hpp"

namespace cofirank {
namespace {

constexpr Index kMaxParameters = 200'000'000;

}  // namespace

Model::Model(Index rows, Index cols, const ModelOptions& options)
    : rows_(rows),
      graph_(options.graph_kernel ? cols : 0),
      cols_(cols),
      rank_(options.rank),
      used_(options.rank),
      row_reg_(options.row_reg),
      col_reg_(options.col_reg) {
  if (options.row_offsets) row_offset_slot_ = used_++;
  if (options.col_offsets) col_offset_slot_ = used_++;
  if ((rows_ + graph_ + cols_) * rank_ > kMaxParameters) {
    throw std::invalid_argument(
        "(rows + columns) x rank may be at most 200,000,000; lower the rank");
  }
  parameters.setZero(rows_ + graph_ + cols_, padded(used_));
}

Matrix Model::row_base(const Scores& scores) const {
  Matrix base = Matrix::Zero(rows_, width());
  if (graph_ > 0) {
    const Vector ones = Vector::Ones(scores.longest_row());
    for (Index row = 0; row < rows_; ++row) {
      const Index count = scores.count(row);
      combine(graph(), scores.columns_of(row), ones.data(), count, &base(row, 0));
      if (count > 0) base.row(row) /= static_cast<double>(count);
    }
  }
  if (col_offset_slot_ != kNoSlot) base.col(col_offset_slot_).setOnes();
  return base;
}

Matrix Model::row_side(const Scores& scores) const {
  Matrix side = row_base(scores);
  side += rows();
  return side;
}

Matrix Model::col_side() const {
  Matrix side = cols();
  if (row_offset_slot_ != kNoSlot) side.col(row_offset_slot_).setOnes();
  return side;
}

// With A = row_reg U'U and B = col_reg V'V, the step is U (I + E) and V (I + E)^-1, where the
// symmetric E solves (A + B) E + E (A + B) = B - A. Its eigenvalues lie within 1/2 of zero.
void Model::balance() {
  const Matrix left = row_reg_ * factor_gram(view(rows_and_graph()));
  const Matrix right = col_reg_ * factor_gram(view(cols()));
  const auto [values, axes] = spectrum_of(left + right);
  const double noise = 1e-12 * values[rank_ - 1];
  if (!(noise > 0)) return;

  Matrix step = product(product(axes.transpose(), right - left), axes);
  for (Index i = 0; i < rank_; ++i) {
    for (Index j = 0; j < rank_; ++j) step(i, j) /= values[i] + values[j] + noise;
  }
  const Matrix identity = Matrix::Identity(rank_, rank_);
  step = product(product(axes, step), axes.transpose());
  transform_factors(rows_and_graph(), identity + step);

  // (I + E)^-1 = (I - E)(I + E^2)(I + E^4)...
  Matrix inverse = identity - step;
  for (int i = 0; i < 6 && step.squaredNorm() > 1e-16; ++i) {
    step = product(step, step);
    inverse += product(inverse, step);
  }
  transform_factors(cols(), inverse);
}

void Model::align_axes() {
  const Matrix axes = spectrum_of(factor_gram(view(cols()))).axes.rowwise().reverse();
  transform_factors(block(0, parameters.rows()), axes);
}

bool Model::excite(double energy, std::uint64_t seed) {
  const auto [values, axes] = spectrum_of(factor_gram(view(cols())));
  if (values[0] >= energy) return false;
  std::mt19937_64 generator(seed);
  const double deviation = std::sqrt(energy / static_cast<double>(cols_));
  for (Index axis = 0; axis < rank_ && values[axis] < energy; ++axis) {
    const Eigen::RowVectorXd direction = deviation * axes.col(axis);
    for (Index col = 0; col < cols_; ++col)
      cols().row(col).head(rank_) += draw(generator) * direction;
  }
  return true;
}

Matrix Model::factor_gram(ConstRows side) const {
  return gram_of(side).topLeftCorner(rank_, rank_);
}

void Model::transform_factors(Rows side, const Matrix& square) const {
  Matrix whole = Matrix::Identity(used_, width());
  whole.topLeftCorner(rank_, rank_) = square;
  transform(side, whole);
}

}  // namespace cofirank
