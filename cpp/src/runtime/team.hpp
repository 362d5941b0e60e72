// Parallel loops. Callers cut work into tasks by its size alone, never by the thread count, so
// that the thread count changes no result.
#pragma once

#include "rankfold/view.hpp"
#include "runtime/function_ref.hpp"

namespace rankfold {

class Team {
 public:
  // `member` is below size(), and no two tasks hold the same one at once: it indexes scratch space.
  using Task = FunctionRef<void(Index task, int member)>;

  // `flops` is the work of all tasks together. Too little of it wakes no thread.
  Team(Index tasks, double flops);

  int size() const { return size_; }

  void run(Task task) const;

  // Runs `merge` after each task on the same member, one at a time and in task order. Passes over a
  // table are such loops, so this reports their progress.
  void run_and_merge(Task task, Task merge) const;

 private:
  Index tasks_;
  int size_;
};

// Long loops call this. It throws if the user has interrupted, or a sibling task has failed.
void checkpoint();

}  // namespace rankfold
