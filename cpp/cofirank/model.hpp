// The learned parameters.
#pragma once

#include "cofirank/core/matrix.hpp"
#include "cofirank/core/scores.hpp"
#include "cofirank/options.hpp"

namespace cofirank {

// U, the graph kernel's A and V, stacked in one padded matrix.
//
// An offset is one more column, a "slot". One side learns it, and the other side holds a constant
// 1 there. The stored parameters have 0 in place of that 1, so the penalty is a plain norm;
// row_side() and col_side() are the matrices whose product is the prediction.
class Model {
 public:
  static constexpr Index kNoSlot = -1;

  // All zeros. Throws if the parameters would not fit in a sensible amount of memory.
  Model(Index rows, Index cols, const ModelOptions& options);

  Index rank() const { return rank_; }
  Index used() const { return used_; }  // the rank and the slots
  Index width() const { return parameters.cols(); }
  Index row_offset_slot() const { return row_offset_slot_; }
  Index col_offset_slot() const { return col_offset_slot_; }

  Rows rows() { return block(0, rows_); }
  Rows graph() { return block(rows_, graph_); }
  Rows cols() { return block(rows_ + graph_, cols_); }
  Rows rows_and_graph() { return block(0, rows_ + graph_); }
  ConstRows rows() const { return block(0, rows_); }
  ConstRows graph() const { return block(rows_, graph_); }
  ConstRows cols() const { return block(rows_ + graph_, cols_); }
  ConstRows rows_and_graph() const { return block(0, rows_ + graph_); }

  Matrix row_base(const Scores& scores) const;  // what row_side() adds to U: S A and the 1
  Matrix row_side(const Scores& scores) const;
  Matrix col_side() const;

  double row_penalty() const { return row_reg_ / 2 * rows_and_graph().squaredNorm(); }
  double col_penalty() const { return col_reg_ / 2 * cols().squaredNorm(); }
  double penalty() const { return row_penalty() + col_penalty(); }

  // One Newton step towards the least penalty among the factors with the same product.
  // Alternating and gradient methods are slowest along these directions.
  void balance();

  // Rotates the factors to their principal axes. The objective stays the same.
  void align_axes();

  // Adds noise to each direction of V whose squared norm is below `energy`. A direction that is
  // zero on both sides is a saddle, which no solver would leave. From zeros, it is a random start.
  // Returns whether there was such a direction.
  bool excite(double energy, std::uint64_t seed);

  Matrix parameters;

 private:
  Rows block(Index first, Index count) {
    return {parameters.data() + first * width(), count, width()};
  }
  ConstRows block(Index first, Index count) const {
    return {parameters.data() + first * width(), count, width()};
  }
  Matrix factor_gram(ConstRows side) const;
  void transform_factors(Rows side, const Matrix& square) const;

  Index rows_, graph_, cols_, rank_, used_;
  Index row_offset_slot_ = kNoSlot, col_offset_slot_ = kNoSlot;
  double row_reg_, col_reg_;
};

}  // namespace cofirank
