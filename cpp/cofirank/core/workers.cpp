#include "cofirank/core/workers.hpp"

#include <algorithm>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace cofirank {
namespace {

constexpr int kMaxThreads = 256;
constexpr double kPieceNanoseconds = 50e3;
constexpr double kThreadNanoseconds = 150e3;  // the least work that repays waking a thread

}  // namespace

Workers::Workers(int threads, std::function<void()> poll)
    : size_(std::min(threads, kMaxThreads)), poll_(std::move(poll)) {}

Workers::~Workers() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  work_ready_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Workers::for_each(Index count, double nanoseconds, const Task& task) {
  const double pieces = std::max(1.0, nanoseconds / kPieceNanoseconds);
  const auto helpers =
      static_cast<int>(std::min<double>(size_, nanoseconds / kThreadNanoseconds)) - 1;
  start_threads(helpers);

  std::unique_lock lock(mutex_);
  task_ = &task;
  count_ = count;
  piece_ = 1 + static_cast<Index>(static_cast<double>(count) / pieces);
  next_ = 0;
  lock.unlock();
  for (int i = 0; i < helpers; ++i) work_ready_.notify_one();
  take_pieces(task, 0);

  lock.lock();
  task_ = nullptr;
  work_done_.wait(lock, [&] { return busy_ == 0; });
  if (error_) std::rethrow_exception(error_);
}

void Workers::checkpoint(int worker) const {
  if (failed_) throw std::runtime_error("abandoned");
  if (worker == 0 && poll_) poll_();
}

void Workers::start_threads(int wanted) {
  try {
    for (auto started = static_cast<int>(threads_.size()); started < wanted; ++started) {
      threads_.emplace_back(&Workers::serve, this, started + 1);
    }
  } catch (const std::system_error&) {
    // The system has no more threads to give. Those that we have will do the work.
  }
}

void Workers::serve(int worker) {
  std::unique_lock lock(mutex_);
  while (true) {
    work_ready_.wait(lock, [&] { return closing_ || (task_ && !failed_ && next_ < count_); });
    if (closing_) return;
    ++busy_;
    const Task& task = *task_;
    lock.unlock();
    take_pieces(task, worker);
    lock.lock();
    if (--busy_ == 0) work_done_.notify_one();
  }
}

void Workers::take_pieces(const Task& task, int worker) {
  try {
    for (Index begin; (begin = next_.fetch_add(piece_)) < count_;) {
      checkpoint(worker);
      task(begin, std::min(begin + piece_, count_), worker);
    }
  } catch (const std::exception&) {
    const std::lock_guard lock(mutex_);
    if (!failed_.exchange(true)) error_ = std::current_exception();
  }
}

}  // namespace cofirank
