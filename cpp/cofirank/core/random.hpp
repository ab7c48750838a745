// Random numbers that a seed fixes everywhere. The standard distributions differ between libraries.
#pragma once

#include <cmath>
#include <random>

namespace cofirank {

// Mean 0 and variance 1.
inline double draw(std::mt19937_64& generator) {
  return std::sqrt(12.0) * (static_cast<double>(generator() >> 11) * 0x1p-53 - 0.5);
}

}  // namespace cofirank
