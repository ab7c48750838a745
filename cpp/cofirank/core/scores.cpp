#include "cofirank/core/scores.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <numeric>
#include <sstream>
#include <stdexcept>
#include <utility>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace cofirank {
namespace {

constexpr Index kMaxLines = 10'000'000;
constexpr Index kMaxEntries = 2'000'000'000;
constexpr double kMaxScore = 1e50;  // the solvers form sums of fourth powers

void check_shape(Index rows, Index cols) {
  if (rows < 0 || cols < 0 || rows > kMaxLines || cols > kMaxLines) {
    throw std::invalid_argument("scores may have at most 10,000,000 rows and as many columns");
  }
}

// Faulting in a large array page by page takes longer than filling it.
template <class Dense>
void prefer_huge_pages([[maybe_unused]] Dense& array) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = 2 << 20;
  void* first = array.data();
  std::size_t bytes = array.size() * sizeof(typename Dense::Scalar);
  if (std::align(kHugePage, kHugePage, first, bytes))
    madvise(first, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

double deviation_of(const Eigen::Map<const Vector>& values) {
  const auto shifted = values.array() - values[0];  // so that equal values give exactly zero
  return std::sqrt((shifted - shifted.mean()).square().mean());
}

Scores allocate(Index rows, Index cols, Index entries) {
  if (entries > kMaxEntries) {
    throw std::invalid_argument("scores may have at most 2,000,000,000 known entries");
  }
  // The spare slot takes the writes that a branch-free loop then discards.
  Scores scores{rows, cols, Eigen::VectorXi::Zero(rows + 1), Eigen::VectorXi(entries + 1),
                Vector(entries + 1)};
  prefer_huge_pages(scores.columns);
  prefer_huge_pages(scores.values);
  return scores;
}

Scores checked(Scores scores) {
  if (scores.values.head(scores.entries()).squaredNorm() <= kMaxScore * kMaxScore) return scores;
  for (Index row = 0; row < scores.rows; ++row) {
    for (Index entry = scores.starts[row]; entry < scores.starts[row + 1]; ++entry) {
      if (std::abs(scores.values[entry]) <= kMaxScore) continue;
      std::ostringstream message;
      message << "the score at [" << row << ", " << scores.columns[entry] << "] is "
              << scores.values[entry] << "; use NaN for an unknown score, and keep the others"
              << " within 1e50 of zero";
      throw std::invalid_argument(message.str());
    }
  }
  return scores;
}

template <class Value>
Value load(const char* address) {
  Value value;
  std::memcpy(&value, address, sizeof value);  // the array need not be aligned
  return value;
}

template <class Value>
Index count_known(const char* first, Index size, Index stride) {
  Index known = 0;
  for (Index i = 0; i < size; ++i) known += !std::isnan(load<Value>(first + i * stride));
  return known;
}

template <class Value>
Scores compress(const DenseView<Value>& dense) {
  const auto [data, rows, cols, row_stride, col_stride] = dense;
  const char* bytes = static_cast<const char*>(data);
  const bool contiguous = col_stride == sizeof(Value);
  Eigen::VectorX<Index> counts(rows);
  for (Index row = 0; row < rows; ++row) {
    const char* first = bytes + row * row_stride;
    counts[row] = contiguous ? count_known<Value>(first, cols, sizeof(Value))  // vectorises
                             : count_known<Value>(first, cols, col_stride);
  }

  Scores scores = allocate(rows, cols, counts.sum());
  for (Index row = 0; row < rows; ++row) {
    const char* first = bytes + row * row_stride;
    const Index count = counts[row];
    int* columns = scores.columns.data() + scores.starts[row];
    double* values = scores.values.data() + scores.starts[row];
    scores.starts[row + 1] = scores.starts[row] + static_cast<int>(count);
    if (count == cols && contiguous) {
      std::iota(columns, columns + cols, 0);
      for (Index col = 0; col < cols; ++col) values[col] = load<Value>(first + col * sizeof(Value));
      continue;
    }
    Index known = 0;
    for (Index col = 0; col < cols && known < count; ++col) {
      const Value value = load<Value>(first + col * col_stride);
      columns[known] = static_cast<int>(col);
      values[known] = value;
      known += !std::isnan(value);
    }
    if (known < count) throw std::invalid_argument("the scores changed while they were read");
  }
  return scores;
}

}  // namespace

template <class Value>
Scores Scores::from_dense(const DenseView<Value>& dense) {
  check_shape(dense.rows, dense.cols);
  if (std::abs(dense.col_stride) <= std::abs(dense.row_stride)) return checked(compress(dense));
  const DenseView<Value> in_memory_order{dense.data, dense.cols, dense.rows, dense.col_stride,
                                         dense.row_stride};
  return checked(compress(in_memory_order).transposed());
}

template Scores Scores::from_dense(const DenseView<float>&);
template Scores Scores::from_dense(const DenseView<double>&);

Scores Scores::from_sparse(Index rows, Index cols, const std::int64_t* starts, const int* columns,
                           const double* values, Index entries) {
  const auto require = [](bool holds) {
    if (!holds) throw std::invalid_argument("the sparse matrix has invalid or unsorted indices");
  };
  check_shape(rows, cols);
  Scores scores = allocate(rows, cols, entries);
  int known = 0;
  for (Index row = 0, entry = 0; row < rows; ++row) {
    const Index end = starts[row + 1];
    require(starts[row] == entry && entry <= end && end <= entries);
    for (Index previous = -1; entry < end; ++entry) {
      const Index column = columns[entry];
      require(previous < column && column < cols);
      previous = column;
      scores.columns[known] = static_cast<int>(column);
      scores.values[known] = values[entry];
      known += !std::isnan(values[entry]);
    }
    scores.starts[row + 1] = known;
  }
  return checked(std::move(scores));
}

Index Scores::shortest_row() const {
  return rows == 0 ? 0 : (starts.tail(rows) - starts.head(rows)).minCoeff();
}

Index Scores::longest_row() const {
  return rows == 0 ? 0 : (starts.tail(rows) - starts.head(rows)).maxCoeff();
}

double Scores::spread() const {
  if (entries() == 0) return 1;
  const double overall = deviation_of({values.data(), entries()});
  if (overall == 0) return values[0] == 0 ? 1 : 0.01 * std::abs(values[0]);
  std::vector<double> within;
  for (Index row = 0; row < rows; ++row) {
    const double deviation = count(row) > 1 ? deviation_of(values_of(row)) : 0;
    if (deviation > 0) within.push_back(deviation);
  }
  if (within.empty()) return overall;
  const auto median = within.begin() + (within.size() - 1) / 2;
  std::nth_element(within.begin(), median, within.end());
  return std::min(overall, 3 * *median);
}

Scores Scores::transposed() const {
  Scores result = allocate(cols, rows, entries());
  int* next = result.starts.data() + 1;  // each column's next free slot, and in the end its end
  for (Index entry = 0, size = entries(); entry < size; ++entry) ++next[columns[entry]];
  for (int col = 0, start = 0; col < cols; ++col) start += std::exchange(next[col], start);

  // A band of columns at a time, so that the places being written stay in the cache. It is wide
  // enough to hold a run of each row's entries.
  const Index band = std::max<Index>(128, 32 * rows * cols / std::max<Index>(entries(), 1));
  Eigen::VectorXi done = starts;
  int* const to_columns = result.columns.data();
  double* const to_values = result.values.data();
  for (Index left = 0; left < cols; left += band) {
    for (int row = 0; row < rows; ++row) {
      int entry = done[row];
      for (const int end = starts[row + 1]; entry < end && columns[entry] < left + band; ++entry) {
        const int slot = next[columns[entry]]++;
        to_columns[slot] = row;
        to_values[slot] = values[entry];
      }
      done[row] = entry;
    }
  }
  return result;
}

}  // namespace cofirank
