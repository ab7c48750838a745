// A convex upper bound on 1 - NDCG@k: the most that any order can lose in NDCG, plus the margin by
// which the predictions prefer that order to the true one.

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "cofirank/losses/assignment.hpp"
#include "cofirank/losses/loss.hpp"
#include "cofirank/losses/sorter.hpp"

namespace cofirank {
namespace {

constexpr double kTopRelevance = 5;
constexpr double kMaxSteps = 1e10;  // for one row, which cannot be interrupted

// 2^relevance - 1, divided by 2^top so that it cannot overflow.
double scaled_gain(double relevance, double top) {
  return -std::exp2(relevance - top) * std::expm1(-relevance * std::log(2.0));
}

struct Tables {
  Tables(const Scores& scores, const ModelOptions& options)
      : gains(scores.entries()), true_weights(scores.entries()), informative(scores.rows) {
    const Index longest = scores.longest_row();
    const Index top = options.ndcg_k == 0 ? longest : std::min<Index>(options.ndcg_k, longest);
    if (std::pow(top, 2) * static_cast<double>(longest) > kMaxSteps) {
      throw std::invalid_argument(
          "ndcg_k^2 x a row's known scores may be at most 1e10; lower ndcg_k");
    }
    for (Index r = 1; r <= longest + 1; ++r) weights.push_back(std::pow(r, options.ndcg_exponent));
    for (Index r = 1; r <= top; ++r) discounts.push_back(1 / std::log2(r + 1));

    Sorter sorter;
    for (Index row = 0; row < scores.rows; ++row) {
      const auto& sorted = sorter.sort(scores.values_of(row).data(), scores.count(row));
      if (!sorted.empty() && !options.ndcg_rescale && sorted.front().value < 0) {
        throw std::invalid_argument(
            "a rating is negative, so it is no relevance; use ndcg_rescale=True");
      }
      informative[row] = !sorted.empty() && sorted.front().value < sorted.back().value;
      if (informative[row]) add_row(sorted, scores.starts[row], options.ndcg_rescale);
    }
  }

  void add_row(const std::vector<Sorter::Item>& sorted, Index first_entry, bool rescale) {
    const double low = sorted.front().value, high = sorted.back().value;
    const auto at = [&](std::size_t position) { return sorted[sorted.size() - 1 - position]; };
    const auto gain_at = [&](std::size_t position) {
      const double score = at(position).value;
      return rescale ? scaled_gain((score - low) / (high - low) * kTopRelevance, kTopRelevance)
                     : scaled_gain(score, high);
    };
    double ideal = 0;
    for (std::size_t r = 0; r < std::min(discounts.size(), sorted.size()); ++r) {
      ideal += discounts[r] * gain_at(r);
    }
    for (std::size_t begin = 0, end = 0; begin < sorted.size(); begin = end) {
      double tied_weights = 0;
      while (end < sorted.size() && at(end).value == at(begin).value)
        tied_weights += weights[end++];
      const double gain = gain_at(begin) / ideal;
      for (std::size_t r = begin; r < end; ++r) {
        gains[first_entry + at(r).index] = gain;
        true_weights[first_entry + at(r).index] = tied_weights / static_cast<double>(end - begin);
      }
    }
  }

  std::vector<double> weights, discounts;   // by position
  std::vector<double> gains, true_weights;  // by entry; the best order's gains add up to 1
  std::vector<bool> informative;            // by row
};

class NdcgLoss final : public Loss {
 public:
  NdcgLoss(const Scores& scores, const ModelOptions& options)
      : scores_(scores), tables_(std::make_shared<Tables>(scores, options)) {}

  std::unique_ptr<Loss> clone() const override { return std::make_unique<NdcgLoss>(*this); }

  double evaluate(Index row, const double* predictions, double* slopes) override {
    const auto count = static_cast<int>(scores_.count(row));
    const Tables& tables = *tables_;
    if (!tables.informative[row]) {
      std::fill_n(slopes, count, 0.0);
      return 0;
    }
    const auto& sorted = sorter_.sort(predictions, count);
    const auto entry_of = [&](int item) { return sorted[count - 1 - item].index; };
    const Index first = scores_.starts[row];
    const double centre = sorted[count / 2].value;  // a shift changes nothing but the rounding
    predictions_.resize(count);
    gains_.resize(count);
    for (int item = 0; item < count; ++item) {
      predictions_[item] = predictions[entry_of(item)] - centre;
      gains_[item] = tables.gains[first + entry_of(item)];
    }

    const int top = std::min(count, static_cast<int>(tables.discounts.size()));
    const std::vector<int>& worst =
        assignment_.solve({tables.weights.data(), tables.discounts.data(), predictions_.data(),
                           gains_.data(), count, top});
    double loss = 1;
    for (int r = 0; r < top; ++r) loss -= tables.discounts[r] * gains_[worst[r]];
    for (int r = 0; r < count; ++r) {
      const int entry = entry_of(worst[r]);
      slopes[entry] = tables.weights[r] - tables.true_weights[first + entry];
      loss += slopes[entry] * predictions_[worst[r]];
    }
    return std::max(loss, 0.0);
  }

  // The margin is widest where the weights fall fastest, at the top.
  void write_targets(Index row, double* targets) const override {
    std::copy_n(&tables_->true_weights[scores_.starts[row]], scores_.count(row), targets);
  }

  double curvature(Index row) const override {
    return tables_->informative[row] ? 1 / static_cast<double>(scores_.count(row)) : 0;
  }

  double nanoseconds() const override { return 30 + std::pow(tables_->discounts.size(), 2) / 2; }

 private:
  const Scores& scores_;
  std::shared_ptr<const Tables> tables_;
  Sorter sorter_;
  Assignment assignment_;
  std::vector<double> predictions_, gains_;  // by descending prediction
};

}  // namespace

std::unique_ptr<Loss> make_ndcg_loss(const Scores& scores, const ModelOptions& options) {
  return std::make_unique<NdcgLoss>(scores, options);
}

}  // namespace cofirank
