// Threads, instruction set and interruption.
#pragma once

namespace rankfold {

/// The most threads that one call uses. It starts as RANKFOLD_NUM_THREADS; without that, as the
/// least of OMP_NUM_THREADS, the CPU affinity and the cgroup quota. It changes no result.
int num_threads();
void set_num_threads(int count);

/// "baseline", "avx2" or "avx512": the best that the CPU has, capped by RANKFOLD_ISA.
const char* instruction_set();

/// While this lives, long calls on this thread run `poll` every few hundredths of a second.
/// If `poll` throws, the call stops and passes the exception on.
class InterruptScope {
 public:
  explicit InterruptScope(void (*poll)());
  ~InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;

 private:
  void (*outer_)();
};

}  // namespace rankfold
