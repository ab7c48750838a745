#include "cofirank/options.hpp"

#include <limits>
#include <sstream>
#include <stdexcept>

namespace cofirank {
namespace {

void require_within(const char* name, double value, double low,
                    double high = std::numeric_limits<int>::max()) {
  if (value >= low && value <= high) return;
  std::ostringstream message;
  message << name << " must be ";
  if (high == std::numeric_limits<int>::max()) {
    message << "at least " << low;
  } else {
    message << "between " << low << " and " << high;
  }
  message << ", not " << value;
  throw std::invalid_argument(message.str());
}

}  // namespace

void Options::validate() const {
  require_within("rank", rank, 1, 1000);
  require_within("reg", row_reg, 1e-30, 1e30);
  require_within("col_reg", col_reg, 1e-30, 1e30);
  require_within("adaptive_exponent", adaptive_exponent, -4, 4);
  require_within("ndcg_k", ndcg_k, 0);
  require_within("ndcg_exponent", ndcg_exponent, -10, -0.001);
  require_within("tol", tol, 0, 1);
  require_within("min_iter", min_iter, 0);
  require_within("max_iter", max_iter, 1);
  require_within("bundle_tol", bundle_tol, 0, 1);
  require_within("bundle_max_iter", bundle_max_iter, 1);
  require_within("n_threads", n_threads, 1);
}

}  // namespace cofirank
