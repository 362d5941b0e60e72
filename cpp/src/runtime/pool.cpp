#include "runtime/pool.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>

#if !defined(_WIN32)
#include <pthread.h>
#endif

namespace rankfold {
namespace {

// Long enough to bridge the serial step between two loops, short enough not to slow the next
// library's threads.
constexpr auto kSpinTime = std::chrono::microseconds(300);
constexpr auto kNapTime = std::chrono::microseconds(30);

bool spin_until(FunctionRef<bool()> done) {
  if (done()) return true;
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  while (std::chrono::steady_clock::now() < deadline) {
    std::this_thread::yield();
    if (done()) return true;
  }
  return false;
}

class Pool {
 public:
  void run(int members, FunctionRef<void(int)> work) {
    if (busy_.exchange(true)) return work(0);
    open(members, &work);
    work(0);
    {
      const std::lock_guard<std::mutex> lock(mutex_);
      vacancies_ = 0;
    }
    wait_until([&] { return working_.load() == 0; });
    busy_.store(false);
  }

 private:
  void open(int members, const FunctionRef<void(int)>* work) {
    try {
      for (; workers_ < members - 1; ++workers_) std::thread([this] { serve(); }).detach();
    } catch (const std::exception&) {
      // The system allows no more threads; those that exist share the work.
    }
    {
      const std::lock_guard<std::mutex> lock(mutex_);
      work_ = work;
      vacancies_ = members - 1;
    }
    for (int i = 1; i < members; ++i) opened_.notify_one();
  }

  [[noreturn]] void serve() {
    const auto wanted = [&] { return vacancies_.load() > 0; };
    for (;;) {
      spin_until(wanted);
      std::unique_lock<std::mutex> lock(mutex_);
      opened_.wait(lock, wanted);
      const int member = vacancies_--;
      ++working_;
      const auto* work = work_;
      lock.unlock();
      (*work)(member);
      --working_;
    }
  }

  std::atomic<bool> busy_{false};
  int workers_ = 0;  // guarded by busy_
  std::mutex mutex_;
  std::condition_variable opened_;
  const FunctionRef<void(int)>* work_ = nullptr;
  std::atomic<int> vacancies_{0};
  std::atomic<int> working_{0};
};

// Never destroyed: workers outlive static destructors, and a forked child has the parent's locks
// without its threads, so the child abandons that pool and starts another.
std::atomic<Pool*> current{nullptr};

#if !defined(_WIN32)
[[maybe_unused]] const int fork_handler =
    pthread_atfork(nullptr, nullptr, [] { current.store(nullptr); });
#endif

Pool& pool() {
  Pool* existing = current.load();
  if (existing) return *existing;
  Pool* fresh = new Pool;
  if (current.compare_exchange_strong(existing, fresh)) return *fresh;
  delete fresh;
  return *existing;
}

}  // namespace

void run_on_pool(int members, FunctionRef<void(int)> work) { pool().run(members, work); }

void wait_until(FunctionRef<bool()> done) {
  if (spin_until(done)) return;
  while (!done()) std::this_thread::sleep_for(kNapTime);
}

}  // namespace rankfold
