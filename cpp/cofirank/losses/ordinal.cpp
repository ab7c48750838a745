// The sum over pairs with y_b > y_a of (y_b - y_a) max(0, 1 + f_a - f_b), in n log n.
//
// A pair is active while f_b < f_a + 1. A sweep up the sorted predictions gives each entry the
// weight of the active pairs in which it is the worse one, and a sweep down those in which it is
// the better one. Their difference is the slope, and the loss is linear in the slopes.

#include <algorithm>
#include <vector>

#include "cofirank/losses/loss.hpp"
#include "cofirank/losses/sorter.hpp"

namespace cofirank {
namespace {

// Holds scores by level, their rank among the distinct scores of a row. A binary tree of partial
// sums, walked without branches.
class LevelSums {
 public:
  void reset(int levels) {
    for (depth_ = 0; (1 << depth_) < levels;) ++depth_;
    nodes_.assign(std::size_t{2} << depth_, Eigen::Array2d::Zero());
  }

  void insert(int level, double score) {
    const Eigen::Array2d item(1, score);
    Eigen::Array2d* nodes = nodes_.data();
    for (unsigned node = leaf(level); node > 1; node /= 2) nodes[node] += item;
  }

  // The sum of (`score` - s) over the inserted scores s on lower levels.
  double excess_over_lower(int level, double score) const {
    Eigen::Array2d sum = Eigen::Array2d::Zero();
    // A right child adds its sibling. A left child adds node 0, which stays empty.
    for (unsigned node = leaf(level); node > 1; node /= 2) sum += nodes_[(node - 1) & -(node & 1)];
    return sum[0] * score - sum[1];
  }

 private:
  unsigned leaf(int level) const { return (1u << depth_) + level; }

  int depth_ = 0;
  std::vector<Eigen::Array2d> nodes_;  // a count and a sum
};

struct Levels {
  explicit Levels(const Scores& scores)
      : of_entry(scores.entries()),
        of_row(scores.rows),
        median(scores.rows),
        curvature(scores.rows) {
    Sorter sorter;
    for (Index row = 0; row < scores.rows; ++row) {
      const Index count = scores.count(row);
      if (count == 0) continue;
      const auto& sorted = sorter.sort(scores.values_of(row).data(), count);
      int level = 0;
      double pair_weights = 0;
      for (Index i = 1; i < count; ++i) {
        const double step = sorted[i].value - sorted[i - 1].value;
        level += step > 0;
        of_entry[scores.starts[row] + sorted[i].index] = level;
        pair_weights += step * static_cast<double>(i * (count - i));
      }
      of_row[row] = level + 1;
      median[row] = sorted[count / 2].value;
      curvature[row] = 0.5 * pair_weights / static_cast<double>(count);
    }
  }

  std::vector<int> of_entry, of_row;
  std::vector<double> median;  // subtracted from the scores, to keep their differences exact
  std::vector<double> curvature;
};

class OrdinalLoss final : public Loss {
 public:
  explicit OrdinalLoss(const Scores& scores)
      : scores_(scores), levels_(std::make_shared<Levels>(scores)) {}

  std::unique_ptr<Loss> clone() const override { return std::make_unique<OrdinalLoss>(*this); }

  double evaluate(Index row, const double* predictions, double* slopes) override {
    const Index count = scores_.count(row);
    const int levels = levels_->of_row[row];
    if (levels < 2) {
      std::fill_n(slopes, count, 0.0);
      return 0;
    }
    const Sorter::Item* sorted = sorter_.sort(predictions, count).data();
    const int* level = &levels_->of_entry[scores_.starts[row]];
    const double* score = scores_.values_of(row).data();
    const double median = levels_->median[row];

    double loss = 0;
    sums_.reset(levels);
    for (Index a = 0, b = 0; a < count; ++a) {
      // Levels and scores are mirrored here, so that "lower" means better.
      for (; b < count && sorted[b].value < sorted[a].value + 1; ++b) {
        sums_.insert(levels - 1 - level[sorted[b].index], median - score[sorted[b].index]);
      }
      const int entry = sorted[a].index;
      slopes[entry] = sums_.excess_over_lower(levels - 1 - level[entry], median - score[entry]);
      loss += slopes[entry];
    }

    const double centre = sorted[count / 2].value;  // the slopes sum to zero
    sums_.reset(levels);
    for (Index b = count - 1, a = count - 1; b >= 0; --b) {
      for (; a >= 0 && sorted[b].value < sorted[a].value + 1; --a) {
        sums_.insert(level[sorted[a].index], score[sorted[a].index] - median);
      }
      const int entry = sorted[b].index;
      slopes[entry] -= sums_.excess_over_lower(level[entry], score[entry] - median);
      loss += slopes[entry] * (sorted[b].value - centre);
    }
    return std::max(loss, 0.0);
  }

  double curvature(Index row) const override { return levels_->curvature[row]; }
  double nanoseconds() const override { return 25; }

 private:
  const Scores& scores_;
  std::shared_ptr<const Levels> levels_;
  Sorter sorter_;
  LevelSums sums_;
};

}  // namespace

std::unique_ptr<Loss> make_ordinal_loss(const Scores& scores) {
  return std::make_unique<OrdinalLoss>(scores);
}

}  // namespace cofirank
