#pragma once

#include "dense/matrix.hpp"
#include "dense/reductions/bidiagonal.hpp"

namespace rankfold {

// W = L [0 B] R' by Householder reflections, from the last row up, for a W that is at least as wide
// as tall and scaled to about 1.
class Bidiagonalisation {
 public:
  explicit Bidiagonalisation(Matrix wide);

  const Bidiagonal& bidiagonal() const { return bidiagonal_; }

  // These turn singular vectors of [0 B] into those of W.
  void map_back_left(Span vectors) const;
  void map_back_right(Span vectors) const;

 private:
  // Row i holds the reflection that cleared row i of W, or the column in which that row ends.
  Matrix right_, left_;
  Values right_taus_, left_taus_;
  Bidiagonal bidiagonal_;
};

}  // namespace rankfold
