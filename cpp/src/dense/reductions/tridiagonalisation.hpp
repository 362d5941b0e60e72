#pragma once

#include "dense/matrix.hpp"
#include "dense/reductions/tridiagonal.hpp"

namespace rankfold {

// factor * A = Q T Q' by Householder reflections, from the last row up.
class Tridiagonalisation {
 public:
  // `factor` scales the symmetric matrix to about 1.
  Tridiagonalisation(ConstSpan symmetric, double factor);

  const Tridiagonal& tridiagonal() const { return tridiagonal_; }

  // Turns eigenvectors of T into eigenvectors of A.
  void map_back(Span vectors) const;

 private:
  Matrix work_;  // row i ends as the vector of the reflection that cleared it
  Values taus_;
  Tridiagonal tridiagonal_;
};

}  // namespace rankfold
