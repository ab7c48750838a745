// What every solver is given, and how it reports.
#pragma once

#include "cofirank/core/scores.hpp"
#include "cofirank/core/workers.hpp"
#include "cofirank/fit.hpp"

namespace cofirank {

struct Problem {
  Problem(const Scores& known, const Options& chosen, Index longest_row, Workers& threads);

  // The weighted sum of the squared scores.
  double total_squares() const;

  // The squared norm that one component of V may be expected to have.
  double typical_energy() const;

  // Gives a cold start its random V, and revives the dead components of a warm one. Returns whether
  // V changed.
  bool prepare(Model& model) const;

  const Scores& scores;
  const Options& options;
  Workers& workers;
  Vector weights;  // of each row's loss
};

inline bool is_cold(const Model& model) { return (model.cols().array() == 0).all(); }

// Counts rounds, and decides when to stop.
class Progress {
 public:
  Progress(const SolverOptions& options, const Hooks& hooks) : options_(options), hooks_(hooks) {}

  void start(double objective) { report.objective = objective; }

  // Counts a round, and says whether to go on. The tolerance is a fraction of `scale`.
  bool record(double objective, double scale);

  // Shows the caller the end of a round.
  void announce(const Model& model) const {
    if (hooks_.on_round) hooks_.on_round(model, report);
  }

  Report report;

 private:
  const SolverOptions& options_;
  const Hooks& hooks_;
  double last_gain_ = 0;
};

}  // namespace cofirank
