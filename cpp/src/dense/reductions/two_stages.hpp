// Reductions that give values alone, for matrices that are too large for the cache.
//
// Clearing one row at a time reads the whole matrix for each row, and so waits for memory. These
// clear kBand rows at a time with matrix products, which leaves a band, and then reduce that in
// cache. Vectors would have to go back through both stages, which costs what the first one saves.
#pragma once

#include "dense/reductions/bidiagonal.hpp"
#include "dense/reductions/tridiagonal.hpp"

namespace rankfold {

// It has the singular values of the matrix, which is at least as wide as tall and scaled to
// about 1.
Bidiagonal bidiagonal_through_band(Matrix wide);

// It has the eigenvalues of the matrix, which is given whole and scaled to about 1.
Tridiagonal tridiagonal_through_band(Matrix symmetric);

}  // namespace rankfold
