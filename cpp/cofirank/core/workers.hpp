// A fit's threads.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace cofirank {

// Runs loops whose items are independent and write to their own outputs, so that a result never
// depends on the number of threads. Threads start only when a loop is long enough to repay them.
class Workers {
 public:
  using Index = std::ptrdiff_t;
  // Handles the items from `begin` to `end`. `worker` is below size(), and selects scratch space.
  using Task = std::function<void(Index begin, Index end, int worker)>;

  // The calling thread runs `poll` between pieces of work. It throws to abandon the fit.
  Workers(int threads, std::function<void()> poll);
  ~Workers();

  int size() const { return size_; }

  // `nanoseconds` is a rough cost of the whole loop.
  void for_each(Index count, double nanoseconds, const Task& task);

  // Lets a long task be abandoned: throws if the caller or another worker has given up.
  void checkpoint(int worker) const;

 private:
  void start_threads(int wanted);
  void serve(int worker);
  void take_pieces(const Task& task, int worker);

  const int size_;
  const std::function<void()> poll_;
  std::vector<std::thread> threads_;

  std::mutex mutex_;
  std::condition_variable work_ready_, work_done_;
  const Task* task_ = nullptr;
  Index count_ = 0, piece_ = 0;
  std::atomic<Index> next_{0};
  std::atomic<bool> failed_{false};
  std::exception_ptr error_;
  int busy_ = 0;
  bool closing_ = false;
};

}  // namespace cofirank
