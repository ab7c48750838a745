#include "cofirank/losses/assignment.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace cofirank {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace

const std::vector<int>& Assignment::solve(const Input& input) {
  in_ = input;
  // Among paths that tie, only one with the fewest trades is sure to be worth the sum of its
  // parts. So a longer path must win by more than rounding error.
  tolerance_ = 1e-13 * (1 + std::abs(in_.predictions[0]) + std::abs(in_.predictions[in_.size - 1]));
  item_at_.resize(in_.size);
  std::iota(item_at_.begin(), item_at_.end(), 0);
  leaves_late_.resize(in_.size);
  leaves_early_.resize(in_.size);
  release_values_.resize(in_.top);
  nodes_.assign(in_.top, Node{});
  for (int newest = 0; newest < in_.top; ++newest) {
    price_tail(newest);
    augment(newest, find_path(newest));
  }
  return item_at_;
}

// When the tail trades one item for another, the items between the two move by one position.
void Assignment::price_tail(int newest) {
  outsiders_.clear();
  for (int position = 0; position <= newest; ++position) {
    outsiders_.push_back({item_at_[position], position, -kInfinity, -kInfinity});
  }
  std::sort(outsiders_.begin(), outsiders_.end(),
            [](const Outsider& a, const Outsider& b) { return a.item < b.item; });

  const double* weights = in_.weights;
  double moved_down = 0, moved_up = 0;  // the gain if all the tail's items so far move that way
  int position = newest + 1, item = 0;
  const auto price_until = [&](int end) {
    for (; item < end; ++item, ++position) {
      const double prediction = in_.predictions[item], held = weights[position] * prediction;
      moved_up += weights[position - 1] * prediction - held;
      leaves_late_[item] = moved_down - held;
      leaves_early_[item] = -moved_up - held;
      moved_down += weights[position + 1] * prediction - held;
    }
  };
  for (Outsider& outsider : outsiders_) {
    price_until(outsider.item);
    const double prediction = in_.predictions[item++];
    outsider.enters_early = weights[position] * prediction - moved_down;
    outsider.enters_late = weights[position - 1] * prediction + moved_up;
  }
  price_until(in_.size);
}

// For each outsider, the most that `position` can gain by making its holder release it: either by
// taking it, or by taking an item of the tail, which takes it in exchange.
void Assignment::value_releases(int position) {
  const auto best_in = [&](const std::vector<double>& leaves, int begin, int end) {
    if (begin == end) return -kInfinity;
    const auto part = [&](const double* values) {
      return Eigen::ArrayXd::Map(values + begin, end - begin);
    };
    return (in_.weights[position] * part(in_.predictions) -
            in_.discounts[position] * part(in_.gains) + part(leaves.data()))
        .maxCoeff();
  };
  const auto count = static_cast<int>(outsiders_.size());
  double best = -kInfinity;
  for (int i = 0, begin = 0; i < count; begin = outsiders_[i++].item + 1) {
    const Outsider& outsider = outsiders_[i];
    best = std::max(best, best_in(leaves_early_, begin, outsider.item));
    release_values_[i] = std::max(benefit(position, outsider.item), best + outsider.enters_late);
  }
  best = -kInfinity;
  for (int i = count - 1, end = in_.size; i >= 0; end = outsiders_[i--].item) {
    const Outsider& outsider = outsiders_[i];
    best = std::max(best, best_in(leaves_late_, outsider.item + 1, end));
    release_values_[i] = std::max(release_values_[i], best + outsider.enters_early);
  }
}

// Dijkstra's search from the newest position, which has given up its item. Returns the position
// that ends the best path by placing that item.
int Assignment::find_path(int newest) {
  for (int position = 0; position < newest; ++position) {
    nodes_[position] = {nodes_[position].potential, kInfinity, newest, false};
  }
  nodes_[newest] = {0, 0, -1, false};
  double shortest = kInfinity;
  int last = newest;
  for (int current = newest; current >= 0;) {
    Node& from = nodes_[current];
    from.settled = true;
    value_releases(current);
    int nearest = -1;
    for (std::size_t i = 0; i < outsiders_.size(); ++i) {
      const int holder = outsiders_[i].position;
      const double cost = from.distance + from.potential - release_values_[i];
      if (holder == newest && cost < shortest - tolerance_) {
        shortest = cost;
        last = current;
      }
      Node& to = nodes_[holder];
      if (to.settled) continue;
      const double distance = cost + benefit(holder, outsiders_[i].item) - to.potential;
      if (distance < to.distance - tolerance_) {
        to.distance = distance;
        to.previous = current;
      }
      if (nearest < 0 || to.distance < nodes_[nearest].distance) nearest = holder;
    }
    current = nearest;
  }
  for (int position = 0; position <= newest; ++position) {
    nodes_[position].potential += nodes_[position].distance;
  }
  return last;
}

// The place in the tail of the item that `position` should take, or -1 for the released item.
int Assignment::best_trade(int position, const Outsider& released) const {
  double best = benefit(position, released.item);
  int best_place = -1;
  for (auto place = static_cast<int>(outsiders_.size()); place < in_.size; ++place) {
    const int item = item_at_[place];
    const double value = benefit(position, item) +
                         (item < released.item ? leaves_early_[item] + released.enters_late
                                               : leaves_late_[item] + released.enters_early);
    if (value > best) {
      best = value;
      best_place = place;
    }
  }
  return best_place;
}

void Assignment::augment(int newest, int last) {
  path_.clear();
  trades_.clear();
  for (int position = last, holder = newest; position >= 0; position = nodes_[position].previous) {
    const auto released =
        std::find_if(outsiders_.begin(), outsiders_.end(),
                     [&](const Outsider& each) { return each.position == holder; });
    path_.push_back(position);
    trades_.push_back(best_trade(position, *released));
    holder = position;
  }
  // From the newest position on, each passes the spare item to the next. Swaps keep a permutation.
  for (auto step = static_cast<int>(path_.size()) - 1; step >= 0; --step) {
    int& item = item_at_[path_[step]];
    if (step > 0) std::swap(item, item_at_[path_[step - 1]]);
    if (trades_[step] >= 0) std::swap(item, item_at_[trades_[step]]);
  }

  // The tail holds all the other items, in order.
  trades_.assign(item_at_.begin(), item_at_.begin() + newest + 1);
  std::sort(trades_.begin(), trades_.end());
  trades_.push_back(in_.size);
  int* place = item_at_.data() + newest + 1;
  int item = 0;
  for (const int taken : trades_) {
    std::iota(place, place + (taken - item), item);
    place += taken - item;
    item = taken + 1;
  }
}

}  // namespace cofirank
