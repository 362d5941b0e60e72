// The cost model's numbers for passes over a table. solvers/iterative/costs.hpp has the solvers'.
//
// The unit is the time of one float64 multiply-add in the scatter kernel. The numbers were measured
// on x86-64 with AVX2 and with AVX-512. They only choose between routes that all meet the accuracy
// rule, so being off by a factor costs time and never accuracy.
#pragma once

#include "rankfold/view.hpp"

namespace rankfold::cost {

// Per entry and vector of A'(A v). Along the stored direction nothing is packed, and memory sets
// the pace.
constexpr double kStoredFloat32Entry = 3.2, kStoredFloat64Entry = 3.8, kStridedEntry = 5;

// Per entry: fetching it from a file or from Dask, which the page cache does at about 3 GB/s.
constexpr double kFetchedEntry = 100;

// Per vector of a sparse A'(A v): each stored entry, and each row and column.
constexpr double kSparseEntry = 12, kSparseLine = 60;

// Per stored entry: making a scaled, sorted copy of a sparse matrix.
constexpr double kSparseCopy = 600;

// Adding the product of two stored entries to a square, wherever in it they point.
constexpr double kSparsePair = 40;

// Per entry, zeros included: filling in a block of a sparse matrix.
constexpr double kFilledEntry = 40;

// Only the lower triangle of a square is computed.
constexpr double dense_square(double entries, Index size) { return entries * double(size) / 2; }

// Householder QR does twice the multiply-adds of a square, at under a third of its speed.
constexpr double triangular_factor(double entries, Index size) {
  return 7 * dense_square(entries, size);
}

}  // namespace rankfold::cost
