// The three ways to minimise the objective.
#pragma once

#include "cofirank/optimizers/bundle.hpp"
#include "cofirank/solvers/problem.hpp"
#include "cofirank/solvers/risk.hpp"

namespace cofirank {

// Squared loss without the graph kernel: exact solves for U and for V in turn.
void alternate_ridges(const Problem& problem, Model& model, Progress& progress);
void fold_in_by_ridge(const Problem& problem, Model& model);

// Sets U and V to about the leading singular vectors of the scores, with unknown ones as zeros. A
// step towards them costs a fraction of a round, and spares sparse problems a long plateau.
void start_from_spectrum(const Problem& problem, const Scores& by_column, Model& model);

// Any objective: gradient steps on all the parameters at once.
void descend_jointly(const Problem& problem, Model& model, Progress& progress);

// A rough least-squares fit, which is cheap and has about the right directions and size.
void start_from_least_squares(Risk& risk, Model& model);

// Any objective, by the published method: the bundle method for U and for V in turn.
void alternate_bundles(const Problem& problem, Model& model, Progress& progress);

// Solves for each row of U that has at most `max_count` entries.
void solve_rows_by_bundle(Risk& risk, Model& model, BundleLimits limits, Index max_count);
constexpr BundleLimits kExactRows{1e-9, 1000};

}  // namespace cofirank
