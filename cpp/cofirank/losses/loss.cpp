#include "cofirank/losses/loss.hpp"

#include <cmath>

namespace cofirank {
namespace {

class SquaredLoss final : public Loss {
 public:
  explicit SquaredLoss(const Scores& scores) : scores_(scores) {}

  std::unique_ptr<Loss> clone() const override { return std::make_unique<SquaredLoss>(*this); }

  double evaluate(Index row, const double* predictions, double* slopes) override {
    Eigen::Map<Vector> slope(slopes, scores_.count(row));
    slope = 2 * (Vector::Map(predictions, slope.size()) - scores_.values_of(row));
    return slope.squaredNorm() / 4;
  }

  void write_targets(Index row, double* targets) const override {
    Vector::Map(targets, scores_.count(row)) = scores_.values_of(row);
  }

  double curvature(Index row) const override { return scores_.count(row) > 0 ? 2 : 0; }
  double nanoseconds() const override { return 0.5; }

 private:
  const Scores& scores_;
};

}  // namespace

void standardize(Eigen::Map<Vector> values) {
  auto each = values.array();
  each -= each.minCoeff();
  each /= each.maxCoeff();  // or the squares could underflow
  each -= each.mean();
  each /= std::sqrt(each.square().mean());
}

std::unique_ptr<Loss> make_loss(const Scores& scores, const ModelOptions& options) {
  if (options.loss == LossKind::ordinal) return make_ordinal_loss(scores);
  if (options.loss == LossKind::ndcg) return make_ndcg_loss(scores, options);
  return std::make_unique<SquaredLoss>(scores);
}

}  // namespace cofirank
