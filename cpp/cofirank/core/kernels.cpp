#include "cofirank/core/kernels.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <type_traits>
#include <vector>

namespace cofirank {
namespace {

Eigen::Map<const Packet> packet(const double* first, int index) {
  return Eigen::Map<const Packet>(first + index * kLanes);
}

Eigen::Map<Packet> packet(double* first, int index) {
  return Eigen::Map<Packet>(first + index * kLanes);
}

// Cuts the columns from `begin` to `end` into strips that fit the registers, and calls
// `body(first column, packets)` with the number of packets as a compile-time constant.
template <class Body>
void for_each_strip(Index begin, Index end, Body body) {
  for (; end - begin >= 3 * kLanes; begin += 3 * kLanes)
    body(begin, std::integral_constant<int, 3>());
  if (end - begin == 2 * kLanes) body(begin, std::integral_constant<int, 2>());
  if (end - begin == kLanes) body(begin, std::integral_constant<int, 1>());
}

template <int Packets>
void combine_strip(const double* strip, Index stride, const int* picks, const double* weights,
                   Index count, double* out) {
  constexpr int kChains = 3;  // independent sums hide the latency of an addition
  Packet sums[kChains][Packets];
  for (auto& chain : sums) {
    for (Packet& sum : chain) sum.setZero();
  }
  const auto add = [&](Packet* chain, Index i) {
    const double* row = strip + picks[i] * stride;
    for (int p = 0; p < Packets; ++p) chain[p] += weights[i] * packet(row, p);
  };
  Index i = 0;
  for (; i + kChains <= count; i += kChains) {
    for (int chain = 0; chain < kChains; ++chain) add(sums[chain], i + chain);
  }
  for (; i < count; ++i) add(sums[0], i);
  for (int p = 0; p < Packets; ++p) packet(out, p) = sums[0][p] + sums[1][p] + sums[2][p];
}

template <int Packets>
void combine_lanes_strip(const double* strip, Index stride, const int* picks,
                         const double* const* weights, Index count, double* out) {
  Packet sums[kLanes][Packets];
  for (auto& lane : sums) {
    for (Packet& sum : lane) sum.setZero();
  }
  for (Index i = 0; i < count; ++i) {
    const double* row = strip + picks[i] * stride;
    for (int lane = 0; lane < kLanes; ++lane) {
      for (int p = 0; p < Packets; ++p) sums[lane][p] += weights[lane][i] * packet(row, p);
    }
  }
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int p = 0; p < Packets; ++p) packet(out + lane * stride, p) = sums[lane][p];
  }
}

template <int Packets>
void project_strip(const double* strip, Index stride, const int* picks, Index count,
                   const double* vector, double* out) {
  Packet parts[Packets];
  for (int p = 0; p < Packets; ++p) parts[p] = packet(vector, p);
  for (Index i = 0; i < count; ++i) {
    const double* row = strip + picks[i] * stride;
    Packet sum = parts[0] * packet(row, 0);
    for (int p = 1; p < Packets; ++p) sum += parts[p] * packet(row, p);
    out[i] += sum.sum();
  }
}

// The tile of kLanes rows from `top` and Packets packets from `left`.
template <int Packets>
void add_tile(ConstRows factors, const int* picks, Index count, double sign, Index top, Index left,
              Matrix& gram) {
  Packet sums[kLanes][Packets];
  for (auto& line : sums) {
    for (Packet& sum : line) sum.setZero();
  }
  for (Index i = 0; i < count; ++i) {
    const double* row = factors.data() + picks[i] * factors.cols();
    for (int k = 0; k < kLanes; ++k) {
      for (int p = 0; p < Packets; ++p) sums[k][p] += row[top + k] * packet(row + left, p);
    }
  }
  for (int k = 0; k < kLanes; ++k) {
    for (int p = 0; p < Packets; ++p) packet(&gram(top + k, left), p) += sign * sums[k][p];
  }
}

// The last two tiles of the diagonal and the one between them. Alone, the last would hold too few
// sums to hide the latency of an addition.
void add_corner(ConstRows factors, const int* picks, Index count, double sign, Matrix& gram) {
  const Index top = factors.cols() - 2 * kLanes, last = top + kLanes;
  Packet sums[kLanes][3];
  for (auto& line : sums) {
    for (Packet& sum : line) sum.setZero();
  }
  for (Index i = 0; i < count; ++i) {
    const double* row = factors.data() + picks[i] * factors.cols() + top;
    for (int k = 0; k < kLanes; ++k) {
      sums[k][0] += row[k] * packet(row, 0);
      sums[k][1] += row[k] * packet(row, 1);
      sums[k][2] += row[kLanes + k] * packet(row, 1);
    }
  }
  for (int k = 0; k < kLanes; ++k) {
    packet(&gram(top + k, top), 0) += sign * sums[k][0];
    packet(&gram(top + k, last), 0) += sign * sums[k][1];
    packet(&gram(last + k, last), 0) += sign * sums[k][2];
  }
}

constexpr Index kBlock = 256;  // rows that stay in the first-level cache from tile to tile

}  // namespace

void combine(ConstRows factors, const int* picks, const double* weights, Index count, double* out) {
  for_each_strip(0, factors.cols(), [&](Index first, auto packets) {
    combine_strip<packets>(factors.data() + first, factors.cols(), picks, weights, count,
                           out + first);
  });
}

void combine_lanes(ConstRows factors, const int* picks, const double* const* weights, Index count,
                   double* out) {
  for_each_strip(0, factors.cols(), [&](Index first, auto packets) {
    combine_lanes_strip<packets>(factors.data() + first, factors.cols(), picks, weights, count,
                                 out + first);
  });
}

void project(ConstRows factors, const int* picks, Index count, const double* vector, double* out) {
  std::fill_n(out, count, 0.0);
  for_each_strip(0, factors.cols(), [&](Index first, auto packets) {
    project_strip<packets>(factors.data() + first, factors.cols(), picks, count, vector + first,
                           out);
  });
}

void add_outer_products(ConstRows factors, const int* picks, Index count, double sign,
                        Matrix& gram) {
  for (Index done = 0; done < count; done += kBlock) {
    const Index size = std::min(kBlock, count - done);
    for (Index top = 0; top < factors.cols(); top += kLanes) {
      if (top + 2 * kLanes == factors.cols()) {
        add_corner(factors, picks + done, size, sign, gram);
        break;
      }
      for_each_strip(top, factors.cols(), [&](Index left, auto packets) {
        add_tile<packets>(factors, picks + done, size, sign, top, left, gram);
      });
    }
  }
}

Matrix gram_of(ConstRows factors) {
  std::array<int, kBlock> all;
  std::iota(all.begin(), all.end(), 0);
  Matrix gram = Matrix::Zero(factors.cols(), factors.cols());
  for (Index done = 0; done < factors.rows(); done += kBlock) {
    const Index count = std::min(kBlock, factors.rows() - done);
    add_outer_products({factors.row(done).data(), count, factors.cols()}, all.data(), count, 1,
                       gram);
  }
  for (Index i = 0; i < gram.rows(); ++i) {
    for (Index j = 0; j < i; ++j) gram(i, j) = gram(j, i);
  }
  return gram;
}

void transform(Rows factors, const Matrix& square) {
  std::vector<int> all(square.rows());
  std::iota(all.begin(), all.end(), 0);
  Matrix result(kLanes, factors.cols());
  for (Index first = 0; first < factors.rows(); first += kLanes) {
    const Index count = std::min<Index>(kLanes, factors.rows() - first);
    const double* rows[kLanes];
    for (Index lane = 0; lane < kLanes; ++lane)
      rows[lane] = &factors(first + std::min(lane, count - 1), 0);
    combine_lanes(view(square), all.data(), rows, square.rows(), result.data());
    factors.middleRows(first, count) = result.topRows(count);
  }
}

}  // namespace cofirank
