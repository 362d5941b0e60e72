// The second stage of a reduction: from an upper band to two or three diagonals (Lang, 1993).
//
// Sweep i clears row i with one reflection from the right. That fills a block on the diagonal,
// whose first column a reflection from the left clears again. This fills the next block above the
// diagonal, whose first row is cleared in turn, and so on down the band. What is left of each such
// bulge lies where the next sweep makes its own. A symmetric matrix takes the same reflection on
// both sides.
#pragma once

#include "dense/matrix.hpp"
#include "kernels/kernels.hpp"

namespace rankfold {

using kernels::kBand;

// Entry (i, j) is zero unless 0 <= j - i <= kBand. Of a symmetric matrix, that is the upper half.
class Band {
 public:
  Band(Index size, bool is_symmetric);

  void set(Index i, Index j, double entry) const {
    entries_(i, j) = entry;
    if (is_symmetric_ && j - i < kBand) entries_(j, i) = entry;
  }

  // Leaves the two diagonals below. The singular values, or the eigenvalues, stay as they were.
  void chase() const;

  // Entries (i, i + offset). They are zero outside the matrix.
  Values diagonal(Index offset) const;

 private:
  Index size_;
  bool is_symmetric_;
  Values storage_;
  Span entries_;  // with room for the bulges, beside the band and beyond its end
};

}  // namespace rankfold
