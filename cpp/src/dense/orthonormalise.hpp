#pragma once

#include "dense/matrix.hpp"
#include "dense/random.hpp"

namespace rankfold {

// Gram-Schmidt on the rows from `first` on, in order; the rows before it are orthonormal already.
// A row that is zero, or depends on earlier ones to rounding level, gives way to a random one.
// There are no more rows than columns, and their squares do not overflow.
void orthonormalise(Span rows, Index first, Random& random);

// The same for the columns of a tall matrix, by Cholesky QR, repeated until it is exact. The
// columns are about 1 long, and one that lies within 1e-3 of those before it gives way to a random
// one.
void orthonormalise_columns(Span columns, Random& random);

// Scales to length 1 and returns the old length. A row too short to square becomes zero.
double normalise(double* row, Index count);

}  // namespace rankfold
