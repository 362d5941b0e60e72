// The SVD of M = diag(d) + e_0 z', where d[0] is zero.
#pragma once

#include "dense/matrix.hpp"

namespace rankfold {

// One object serves many problems, so that the small ones allocate nothing.
class Arrowhead {
 public:
  Arrowhead(Index largest, bool with_left);

  // The caller fills these, scaled to about 1: d ascends in steps above rounding, and no z is zero.
  double* d() const { return entries_.row(0); }
  double* z() const { return entries_.row(1); }

  // Entry i of each vector goes to row rows[i]. False if an iteration stalls.
  bool solve(Index count, const Index* rows);

  double value(Index j) const {
    return std::sqrt(entries_(2, j) * entries_(2, j) + entries_(3, j));
  }

  // Vectors in columns, above one more row of the factors that normalise them.
  ConstSpan left() const { return left_; }
  ConstSpan right() const { return right_; }

 private:
  bool with_left_;
  Matrix entries_;  // d, z, and each root's origin and offset
  Matrix storage_;
  Span left_, right_;
};

}  // namespace rankfold
