// The process's one set of worker threads. It starts on first use, and again after a fork.
#pragma once

#include "runtime/function_ref.hpp"

namespace rankfold {

// Calls `work(0)` on this thread, and `work(1)`, `work(2)`, ... below `members` on whichever
// workers arrive before that returns. None arrive while the pool serves another caller, so
// `work(0)` must be able to do everything. `work` must not throw.
void run_on_pool(int members, FunctionRef<void(int)> work);

// Spins at first, then naps between tests.
void wait_until(FunctionRef<bool()> done);

}  // namespace rankfold
