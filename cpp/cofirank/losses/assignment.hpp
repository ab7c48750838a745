// The linear assignment problem inside the NDCG loss.
#pragma once

#include <vector>

#include "cofirank/core/matrix.hpp"

namespace cofirank {

// Finds the order of n items that maximises the sum over positions r of
//
//     weight[r] * prediction[item] - discount[r] * gain[item],
//
// where weights and predictions both descend, and only the first k positions have a discount.
//
// The positions past k, the tail, are best filled in order of prediction. So we start from that
// order, and give the positions their discounts one at a time, each with one augmenting path. A
// path visits top positions only: the effect of trading an item with the tail, and sorting it
// again, comes from prefix sums. That takes k^2 n steps and no matrix, where the general method
// takes n^3.
class Assignment {
 public:
  struct Input {
    const double* weights;  // size + 1 of them
    const double *discounts, *predictions, *gains;
    int size, top;
  };

  // The item at each position. Valid until the next call.
  const std::vector<int>& solve(const Input& input);

 private:
  // An item outside the tail, and what the tail gains by taking it.
  struct Outsider {
    int item, position;
    double enters_early;  // before the item that the tail gives up
    double enters_late;
  };

  struct Node {
    double potential, distance;
    int previous;
    bool settled;
  };

  double benefit(int position, int item) const {
    return in_.weights[position] * in_.predictions[item] -
           in_.discounts[position] * in_.gains[item];
  }
  void price_tail(int newest);
  void value_releases(int position);
  int find_path(int newest);
  int best_trade(int position, const Outsider& released) const;
  void augment(int newest, int last);

  Input in_{};
  double tolerance_ = 0;
  std::vector<int> item_at_, path_, trades_;
  std::vector<Outsider> outsiders_;                 // by item
  std::vector<Node> nodes_;                         // by top position
  std::vector<double> leaves_late_, leaves_early_;  // what the tail gains by giving up each item
  std::vector<double> release_values_;              // by outsider
};

}  // namespace cofirank
