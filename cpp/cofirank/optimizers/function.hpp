// What the general-purpose optimisers minimise.
#pragma once

#include <functional>

#include "cofirank/core/matrix.hpp"

namespace cofirank {

// Returns the value at `point`, which may be infinite, and writes a subgradient.
using Function = std::function<double(const Vector& point, Vector& gradient)>;

}  // namespace cofirank
