#include "cofirank/solvers/ridge.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "cofirank/core/kernels.hpp"

namespace cofirank {
namespace {

// `is_hole` is scratch, with a place for each column.
void append_holes(const int* known, Index count, std::vector<char>& is_hole,
                  std::vector<int>& holes) {
  char* const marks = is_hole.data();
  const auto cols = static_cast<int>(is_hole.size());
  std::fill_n(marks, cols, 1);
  for (Index i = 0; i < count; ++i) marks[known[i]] = 0;
  holes.resize(holes.size() + cols - count);
  int* const end = holes.data() + holes.size();
  int* next = end - (cols - count);
  for (int col = 0; next < end; next += marks[col++]) *next = col;
}

}  // namespace

struct Ridge::Design {
  ConstRows for_gram;    // scaled by the roots of the columns' weights
  ConstRows for_scores;  // scaled by the weights
  Matrix full_gram;
};

// kLanes systems of normal equations, with an entry of each in every packet.
struct Ridge::Batch {
  Batch(Index size, Index width)
      : factor(size * size), pinned(size), right(size), gram(width, width), sums(kLanes, width) {
    patterns.fill(-1);
  }

  std::array<int, kLanes> patterns;  // those that `factor` belongs to
  std::vector<Packet> factor;        // Cholesky's lower triangle, with its diagonal inverted
  std::vector<Packet> pinned;        // the Gram matrix's column for the pinned coordinate
  std::vector<Packet> right;
  Matrix gram, sums;
};

Ridge::Ridge(const Scores& scores, Settings settings, Workers& workers)
    : scores_(scores),
      settings_(settings),
      workers_(workers),
      order_(scores.rows),
      pattern_(scores.rows),
      first_hole_(scores.rows),
      explained_(scores.rows) {
  std::iota(order_.begin(), order_.end(), 0);
  std::stable_sort(order_.begin(), order_.end(),
                   [&](int a, int b) { return scores.count(a) > scores.count(b); });

  const auto size = static_cast<double>(settings.unknowns);
  nanoseconds_ = static_cast<double>(scores.entries()) * size / 16;
  std::vector<char> is_hole(scores.cols);
  int pattern = -1;
  for (const int row : order_) {
    const int* known = scores.columns_of(row);
    const Index count = scores.count(row);
    if (pattern < 0 || count != scores.count(pattern) ||
        !std::equal(known, known + count, scores.columns_of(pattern))) {
      pattern = row;
      const auto terms = static_cast<double>(std::min(count, scores.cols - count));
      nanoseconds_ += (terms + 3 * size) * size * size / 30;
      if (is_mostly_known(row)) {
        first_hole_[row] = static_cast<Index>(holes_.size());
        append_holes(known, count, is_hole, holes_);
      }
    }
    pattern_[row] = pattern;
  }
  order_.resize(padded(scores.rows), order_.empty() ? 0 : order_.back());
}

double Ridge::solve(ConstRows design, Rows solution) {
  Matrix rooted, weighted;
  if (settings_.col_weights) {
    rooted = settings_.col_weights->cwiseSqrt().asDiagonal() * design;
    weighted = settings_.col_weights->asDiagonal() * design;
  }
  const ConstRows for_gram = settings_.col_weights ? view(rooted) : design;
  const bool needs_full_gram = !order_.empty() && is_mostly_known(order_.front());
  const Design shared{for_gram, settings_.col_weights ? view(weighted) : design,
                      needs_full_gram ? gram_of(for_gram) : Matrix()};

  const auto batches = static_cast<Index>(order_.size()) / kLanes;
  workers_.for_each(batches, nanoseconds_, [&](Index begin, Index end, int) {
    Batch batch(settings_.unknowns, design.cols());
    for (Index i = begin; i < end; ++i) {
      const int* rows = &order_[i * kLanes];
      std::array<int, kLanes> patterns;
      for (int lane = 0; lane < kLanes; ++lane) patterns[lane] = pattern_[rows[lane]];
      if (patterns != batch.patterns) {
        batch.patterns = patterns;
        factorize(shared, patterns.data(), batch);
      }
      solve_batch(shared, rows, batch, solution);
    }
  });
  return explained_.sum();
}

void Ridge::load_gram(const Design& design, Index row, Matrix& gram) const {
  const Index count = scores_.count(row);
  if (is_mostly_known(row)) {
    gram = design.full_gram;
    add_outer_products(design.for_gram, holes_.data() + first_hole_[row], scores_.cols - count, -1,
                       gram);
    // If the holes held most of some column's weight, the difference has lost too many digits.
    if ((gram.diagonal().array() >= 0.1 * design.full_gram.diagonal().array()).all()) return;
  }
  gram.setZero();
  add_outer_products(design.for_gram, scores_.columns_of(row), count, 1, gram);
}

void Ridge::factorize(const Design& design, const int* rows, Batch& batch) const {
  const Index size = settings_.unknowns, pinned = settings_.pinned;
  Packet* factor = batch.factor.data();
  Packet ridge;
  for (int lane = 0; lane < kLanes; ++lane) {
    if (lane == 0 || rows[lane] != rows[lane - 1]) load_gram(design, rows[lane], batch.gram);
    ridge[lane] = settings_.reg / 2 / row_weight(rows[lane]);
    for (Index j = 0; j < size; ++j) {
      const double* gram_row = &batch.gram(j, 0);
      for (Index i = j; i < size; ++i) factor[i * size + j][lane] = gram_row[i];
    }
  }
  for (Index i = 0; i < size && pinned >= 0; ++i) {
    Packet& entry = factor[std::max(i, pinned) * size + std::min(i, pinned)];
    batch.pinned[i] = entry;
    entry.setZero();
  }

  for (Index j = 0; j < size; ++j) {
    Packet* pivot_row = factor + j * size;
    // Huge scores would otherwise lose the ridge to rounding, and leave a singular matrix.
    const Packet floor = ridge.max(1e-13 * pivot_row[j]);
    Packet pivot = pivot_row[j];
    for (Index k = 0; k < j; ++k) pivot -= pivot_row[k].square();
    const Packet scale = (pivot.max(0.0) + floor).sqrt().inverse();
    pivot_row[j] = scale;
    for (Index i = j + 1; i < size; ++i) {
      Packet* row = factor + i * size;
      Packet sum = row[j];
      for (Index k = 0; k < j; ++k) sum -= row[k] * pivot_row[k];
      row[j] = sum * scale;
    }
  }
}

void Ridge::solve_batch(const Design& design, const int* rows, Batch& batch, Rows solution) {
  const Index size = settings_.unknowns, pinned = settings_.pinned;
  const Packet* factor = batch.factor.data();
  Packet* x = batch.right.data();
  const double* values[kLanes];
  for (int lane = 0; lane < kLanes; ++lane) values[lane] = scores_.values_of(rows[lane]).data();
  if (batch.patterns.front() == batch.patterns.back()) {
    combine_lanes(design.for_scores, scores_.columns_of(rows[0]), values, scores_.count(rows[0]),
                  batch.sums.data());
  } else {
    for (int lane = 0; lane < kLanes; ++lane) {
      combine(design.for_scores, scores_.columns_of(rows[lane]), values[lane],
              scores_.count(rows[lane]), &batch.sums(lane, 0));
    }
  }
  for (Index i = 0; i < size; ++i) {
    x[i] = Packet(batch.sums(0, i), batch.sums(1, i), batch.sums(2, i), batch.sums(3, i));
  }

  Packet explained = Packet::Zero();
  if (pinned >= 0) {
    explained = 2 * x[pinned] - batch.pinned[pinned];
    for (Index i = 0; i < size; ++i) x[i] -= batch.pinned[i];
    x[pinned].setZero();
  }
  for (Index i = 0; i < size; ++i) {
    Packet sum = x[i];
    for (Index k = 0; k < i; ++k) sum -= factor[i * size + k] * x[k];
    x[i] = sum * factor[i * size + i];
    explained += x[i].square();
  }
  for (Index i = size - 1; i >= 0; --i) {
    Packet sum = x[i];
    for (Index k = size - 1; k > i; --k) sum -= factor[k * size + i] * x[k];
    x[i] = sum * factor[i * size + i];
  }

  for (int lane = 0; lane < kLanes; ++lane) {
    double* out = &solution(rows[lane], 0);
    for (Index i = 0; i < size; ++i) out[i] = x[i][lane];
    explained_[rows[lane]] = row_weight(rows[lane]) * explained[lane];
  }
}

}  // namespace cofirank
