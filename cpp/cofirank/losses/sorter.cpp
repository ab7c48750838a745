#include "cofirank/losses/sorter.hpp"

#include <algorithm>
#include <utility>

#include "cofirank/core/matrix.hpp"

namespace cofirank {

const std::vector<Sorter::Item>& Sorter::sort(const double* values, std::ptrdiff_t count) {
  constexpr int kBucketsPerItem = 2, kCrowded = 24;
  items_.resize(count);
  if (count == 0) return items_;

  const auto all = Vector::Map(values, count);
  const auto buckets = static_cast<int>(kBucketsPerItem * count);
  const double low = all.minCoeff();
  const double scale = (buckets - 1) / std::max(all.maxCoeff() - low, 1e-290);
  bucket_of_.resize(count);
  ends_.assign(buckets, 0);
  int* const bucket_of = bucket_of_.data();
  int* const ends = ends_.data();
  Item* const items = items_.data();
  for (Index i = 0; i < count; ++i) bucket_of[i] = static_cast<int>((values[i] - low) * scale);
  for (Index i = 0; i < count; ++i) ++ends[bucket_of[i]];
  int fullest = 0;
  for (int bucket = 0, start = 0; bucket < buckets; ++bucket) {
    fullest = std::max(fullest, ends[bucket]);
    start += std::exchange(ends[bucket], start);
  }
  for (int i = 0; i < count; ++i) items[ends[bucket_of[i]]++] = {values[i], i};

  for (int bucket = 0, start = 0; fullest > kCrowded && bucket < buckets; start = ends[bucket++]) {
    if (ends[bucket] - start <= kCrowded) continue;
    std::sort(items + start, items + ends[bucket], [](const Item& a, const Item& b) {
      return a.value < b.value || (a.value == b.value && a.index < b.index);
    });
  }
  for (Index i = 1; i < count; ++i) {
    const Item item = items[i];
    Index place = i;
    for (; place > 0 && item.value < items[place - 1].value; --place)
      items[place] = items[place - 1];
    items[place] = item;
  }
  return items_;
}

}  // namespace cofirank
