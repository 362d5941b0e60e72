// One sweep of a Householder reduction, shared among the threads.
#pragma once

#include "dense/matrix.hpp"
#include "runtime/range.hpp"
#include "runtime/team.hpp"

namespace rankfold {

class SharedSweep {
 public:
  // For sweeps over at most this many entries, whose sums are at most this long.
  SharedSweep(Index entries, Index length)
      : sums_(Matrix::uninitialised(count_parts(entries, kLeastEntries, kMostParts), length)) {}

  // Calls sweep(part, parts, sum) for each part, and returns the total of their sums.
  template <class Sweep>
  const double* run(Index entries, Index length, Sweep sweep) const {
    const Index parts = count_parts(entries, kLeastEntries, sums_.rows());
    // The workers are still awake from the last sweep, so even a little work is worth sharing.
    Team(parts, 100 * double(entries))
        .run_settled([&](Index part, int) { sweep(part, parts, sums_.row(part)); },
                     backwards_ = !backwards_);
    for (Index part = 1; part < parts; ++part) {
      add_into(sums_.block(0, 0, 1, length), sums_.row_range(part, 1));
    }
    return sums_.row(0);
  }

 private:
  static constexpr Index kMostParts = 16, kLeastEntries = 32'000;

  Matrix sums_;
  mutable bool backwards_ = false;
};

}  // namespace rankfold
