// The sum over pairs with y_b > y_a of (y_b - y_a) max(0, 1 + f_a - f_b).
//
// A pair is active while f_b < f_a + 1. An entry's slope is the weight of the active pairs in which
// it is the worse one, less that of those in which it is the better one, and the loss is linear in
// the slopes. A short row visits every pair, with vector instructions and no branch. A long row
// takes n log n: a sweep up its sorted predictions, and a sweep down.

#include <algorithm>
#include <cstring>
#include <limits>
#include <vector>

#include "cofirank/losses/loss.hpp"
#include "cofirank/losses/sorter.hpp"

namespace cofirank {
namespace {

// Eigen 3.4 has no vector form of a comparison, so this uses the compiler's.
#ifdef __AVX__
constexpr int kWidth = 4;
#else
constexpr int kWidth = 2;
#endif
using Register = double __attribute__((vector_size(kWidth * sizeof(double))));

Register load_register(const double* first) {
  Register values;
  std::memcpy(&values, first, sizeof values);
  return values;
}

// Writes the slopes, and returns the weight of the active pairs. The scores ascend. The last
// register is filled up with the top score and an infinite prediction, which are in no active pair.
// `lowest_from` is scratch, which tells where the better entries have all cleared the margin.
double visit_pairs(const double* scores, const double* predictions, Index size, double* slopes,
                   double* lowest_from) {
  constexpr Register kZero = {};
  for (Index b = size - kWidth; b >= 0; b -= kWidth) {
    lowest_from[b] = Eigen::Array<double, kWidth, 1>::Map(predictions + b).minCoeff();
    if (b + kWidth < size) lowest_from[b] = std::min(lowest_from[b], lowest_from[b + kWidth]);
  }
  std::fill_n(slopes, size, 0.0);
  double active = 0;
  for (Index a = 0; a < size; a += kWidth) {
    Register score[kWidth], limit[kWidth], as_worse[kWidth];
    for (int k = 0; k < kWidth; ++k) {
      score[k] = kZero + scores[a + k];
      limit[k] = kZero + (predictions[a + k] + 1);
      as_worse[k] = kZero;
    }
    const auto visit = [&](Index b, bool may_be_worse) {
      const Register other = load_register(scores + b), predicted = load_register(predictions + b);
      Register slope = load_register(slopes + b);
      for (int k = 0; k < kWidth; ++k) {
        const Register gap = other - score[k];
        Register weight = predicted < limit[k] ? gap : kZero;
        if (may_be_worse) weight = weight > kZero ? weight : kZero;
        as_worse[k] += weight;
        slope -= weight;
      }
      std::memcpy(slopes + b, &slope, sizeof slope);
    };
    visit(a, true);
    const double reach = Eigen::Array<double, kWidth, 1>::Map(predictions + a).maxCoeff() + 1;
    for (Index b = a + kWidth; b < size && lowest_from[b] < reach; b += kWidth) visit(b, false);
    for (int k = 0; k < kWidth; ++k) {
      double sum = 0;
      for (int lane = 0; lane < kWidth; ++lane) sum += as_worse[k][lane];
      slopes[a + k] += sum;
      active += sum;
    }
  }
  return active;
}

// Holds scores by level, their rank among the distinct scores of a row. A binary tree of partial
// sums, walked without branches.
class LevelSums {
 public:
  static int depth_for(int levels) {
    int depth = 0;
    while ((1 << depth) < levels) ++depth;
    return depth;
  }

  void reset(int levels) {
    depth_ = depth_for(levels);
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

// Each row's entries in ascending order of score.
struct Ascending {
  explicit Ascending(const Scores& scores)
      : entries(scores.entries()), levels(scores.entries()), curvature(scores.rows) {
    Sorter sorter;
    for (Index row = 0; row < scores.rows; ++row) {
      const Index count = scores.count(row), first = scores.starts[row];
      const auto& sorted = sorter.sort(scores.values_of(row).data(), count);
      for (Index i = 0; i < count; ++i) entries[first + i] = sorted[i].index;
      for (Index i = 1; i < count; ++i) {
        const double step = sorted[i].value - sorted[i - 1].value;
        levels[first + i] = levels[first + i - 1] + (step > 0);
        curvature[row] += step * static_cast<double>(i * (count - i));
      }
      if (count > 0) curvature[row] /= 2 * static_cast<double>(count);
    }
  }

  std::vector<int> entries, levels;
  std::vector<double> curvature;  // by row
};

class OrdinalLoss final : public Loss {
 public:
  explicit OrdinalLoss(const Scores& scores)
      : scores_(scores), ascending_(std::make_shared<Ascending>(scores)) {}

  std::unique_ptr<Loss> clone() const override { return std::make_unique<OrdinalLoss>(*this); }

  double evaluate(Index row, const double* predictions, double* slopes) override {
    const Index count = scores_.count(row), size = padded(count);
    if (count == 0) return 0;
    const int* entry = &ascending_->entries[scores_.starts[row]];
    const int* level = &ascending_->levels[scores_.starts[row]];
    const double* score = scores_.values_of(row).data();
    buffer_.resize(std::max<std::size_t>(buffer_.size(), 4 * size));
    double *const y = buffer_.data(), *const f = y + size, *const slope = f + size;
    const double median = score[entry[count / 2]];  // subtracted, to keep the differences exact
    for (Index i = 0; i < count; ++i) {
      y[i] = score[entry[i]] - median;
      f[i] = predictions[entry[i]];
    }
    std::fill(y + count, y + size, y[count - 1]);
    std::fill(f + count, f + size, std::numeric_limits<double>::infinity());

    const bool is_short = count <= kWidth * 16 * (LevelSums::depth_for(level[count - 1] + 1) + 3);
    const double active =
        is_short ? visit_pairs(y, f, size, slope, slope + size) : sweep(y, f, level, count, slope);
    for (Index i = 0; i < count; ++i) slopes[entry[i]] = slope[i];
    // The slopes sum to zero, so centring changes nothing but the rounding.
    const auto centred = Eigen::ArrayXd::Map(f, count) - f[count / 2];
    return std::max(active + (Eigen::ArrayXd::Map(slope, count) * centred).sum(), 0.0);
  }

  // The margin spreads the entries by rank, and the weights by score.
  void write_targets(Index row, double* targets) const override {
    const Index count = scores_.count(row);
    const int* entry = &ascending_->entries[scores_.starts[row]];
    const int* level = &ascending_->levels[scores_.starts[row]];
    Vector ranks(count);
    for (Index begin = 0, end = 0; begin < count; begin = end) {
      while (end < count && level[end] == level[begin]) ++end;
      for (Index i = begin; i < end; ++i) ranks[entry[i]] = static_cast<double>(begin + end);
    }
    Eigen::Map<Vector> mix(targets, count);
    mix = scores_.values_of(row);
    standardize(mix);
    standardize(flat(ranks));
    mix += ranks;
  }

  double curvature(Index row) const override { return ascending_->curvature[row]; }
  double nanoseconds() const override { return 15; }

 private:
  // As visit_pairs().
  double sweep(const double* score, const double* predictions, const int* level, Index count,
               double* slopes) {
    const Sorter::Item* sorted = sorter_.sort(predictions, count).data();
    const int top = level[count - 1];
    double active = 0;
    sums_.reset(top + 1);
    for (Index a = 0, b = 0; a < count; ++a) {
      // Levels and scores are mirrored here, so that "lower" means better.
      for (; b < count && sorted[b].value < sorted[a].value + 1; ++b)
        sums_.insert(top - level[sorted[b].index], -score[sorted[b].index]);
      const int i = sorted[a].index;
      slopes[i] = sums_.excess_over_lower(top - level[i], -score[i]);
      active += slopes[i];
    }
    sums_.reset(top + 1);
    for (Index b = count - 1, a = count - 1; b >= 0; --b) {
      for (; a >= 0 && sorted[b].value < sorted[a].value + 1; --a)
        sums_.insert(level[sorted[a].index], score[sorted[a].index]);
      const int i = sorted[b].index;
      slopes[i] -= sums_.excess_over_lower(level[i], score[i]);
    }
    return active;
  }

  const Scores& scores_;
  std::shared_ptr<const Ascending> ascending_;
  std::vector<double> buffer_;
  Sorter sorter_;
  LevelSums sums_;
};

}  // namespace

std::unique_ptr<Loss> make_ordinal_loss(const Scores& scores) {
  return std::make_unique<OrdinalLoss>(scores);
}

}  // namespace cofirank
