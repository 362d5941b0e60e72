// The leading eigenpairs of a finite symmetric matrix, each value to within rounding of the
// largest.
#pragma once

#include <optional>

#include "dense/reductions/tridiagonalisation.hpp"

namespace rankfold {

// The matrix is reduced once, and then answers any number of questions. It is borrowed.
class SymmetricEigensolver {
 public:
  explicit SymmetricEigensolver(ConstSpan symmetric);

  // The largest, in descending order.
  Values values(Index count);

  // How many values exceed the bound.
  Index count_above(double bound) const;

  // With the next value too, if there is one.
  Eigenpairs pairs(Index count);

 private:
  void extend_values(Index count);

  ConstSpan matrix_;
  Eigenpairs solved_;  // all of them, if the matrix is tiny
  double factor_ = 1;
  std::optional<Tridiagonalisation> reduction_;
  Values leading_;  // values of the reduced matrix, at least as far as they have been asked for
  std::optional<Eigenpairs> divided_;  // all its pairs, if they gave those values
};

// With no value beyond the vectors.
Eigenpairs largest_eigenpairs(ConstSpan symmetric, Index count);

}  // namespace rankfold
