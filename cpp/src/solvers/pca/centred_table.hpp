#pragma once

#include "operators/moments.hpp"

namespace rankfold {

// The matrix A that PCA factorises: the table centred, scaled if asked, weighted, and put in a
// working unit in which its most variable column has a deviation of about 1.
class CentredTable {
 public:
  // `degrees` is the variance's divisor, relative to the largest weight.
  CentredTable(const Table& table, const SampleWeights& weights, Moments moments, bool centred,
               bool scaled, double degrees);

  Table table(Precision tiles = Precision::float64) {
    return centring.apply(raw_, weights_, tiles);
  }

  // A'A in the working unit, if the moments had their scatter. It can be taken once.
  Scatter take_scatter();
  Precision scatter_tiles() const { return moments_.tiles; }

  Centring centring;  // its shift is the rounded mean, and its factor 0 for a constant column
  Values deviations;  // of the stored columns
  Values squares;     // of A's columns
  double unit = 1;    // A's entries are the centred, scaled ones times this
  double total = 0;   // A's sum of squares
  Index rank_bound;   // what constant columns and centring leave of the rank

 private:
  Table raw_;
  const SampleWeights& weights_;
  Moments moments_;
};

}  // namespace rankfold
