#pragma once

#include "dense/matrix.hpp"

namespace rankfold {

// Row frequencies, held relative to the largest so that their size cannot overflow a sum.
struct SampleWeights {
  // Null means that every row counts once.
  SampleWeights(const double* weights, Index rows);

  double root(Index row) const { return roots.empty() ? 1 : roots[row]; }
  double total() const { return relative_total * largest; }

  Values roots;  // of the relative weights; empty if unweighted
  double largest = 1;
  double relative_total;
  Index positive_rows;
};

}  // namespace rankfold
