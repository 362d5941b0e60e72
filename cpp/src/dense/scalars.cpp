#include "dense/scalars.hpp"

namespace rankfold {

void for_each_block(Index rows, Index cols, FunctionRef<void(Range, Range)> work) {
  // What is read may be transposed. Then so few of its rows at a time stay in cache.
  constexpr Index kStrip = 64, kLeastRows = 8;
  const Index tasks = divide_up(rows * cols, kEntriesPerTask);
  const bool by_rows = kLeastRows * tasks <= rows;
  const Range all_rows{0, rows}, all_cols{0, cols};
  Team(tasks, 50 * double(rows * cols)).run([&](Index task, int) {
    const Range own = by_rows ? all_cols : all_cols.part(task, tasks);
    for (Index first = own.first; first < own.end(); first += kStrip) {
      work(by_rows ? all_rows.part(task, tasks) : all_rows, own.from(first, kStrip));
    }
  });
}

}  // namespace rankfold
