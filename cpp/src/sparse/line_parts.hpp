// Sharing the lines of a sparse matrix among threads.
#pragma once

#include <vector>

#include "runtime/team.hpp"

namespace rankfold {

// The lines in parts, each of which has enough entries to repay `own_items` items of its own.
class LineParts {
 public:
  LineParts(Index lines, Index entries, Index own_items)
      : lines_{0, lines},
        count_(count_parts(entries, kLeastEntries + kEntriesPerItem * own_items, kMostParts)) {}

  Index count() const { return count_; }

  // Calls work(part, its lines).
  template <class Work>
  void run(Work work) const {
    Team(count_, HUGE_VAL).run([&](Index part, int) { work(part, lines_.part(part, count_)); });
  }

  // Each part fills `size` totals with work(its lines, totals). They are then added up in order,
  // with Total::add.
  template <class Total, class Work>
  std::vector<Total> add_up(Index size, Work work) const {
    std::vector<std::vector<Total>> totals(count_);
    run([&](Index part, Range lines) {
      totals[part].resize(size);
      work(lines, totals[part].data());
    });
    for_each_row(size, count_, [&](Index i) {
      for (Index part = 1; part < count_; ++part) totals[0][i].add(totals[part][i]);
    });
    return std::move(totals[0]);
  }

 private:
  static constexpr Index kLeastEntries = 30'000, kEntriesPerItem = 16, kMostParts = 16;

  Range lines_;
  Index count_;
};

}  // namespace rankfold
