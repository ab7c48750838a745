// Sorting a row, which is most of the cost of a ranking loss.
#pragma once

#include <cstddef>
#include <vector>

namespace cofirank {

// A bucket sort: linear for values that are spread out, and n log n at worst.
class Sorter {
 public:
  struct Item {
    double value;
    int index;
  };

  // The finite `values` in ascending order, ties by index. Valid until the next call.
  const std::vector<Item>& sort(const double* values, std::ptrdiff_t count);

 private:
  std::vector<Item> items_;
  std::vector<int> bucket_of_, ends_;
};

}  // namespace cofirank
