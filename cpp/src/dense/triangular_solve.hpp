// Equations in an upper triangular R, for each row x of a matrix.
#pragma once

#include "dense/matrix.hpp"

namespace rankfold {

// x = x (R'R)^-1. lengths[i] receives the norm of row i of x R^-1.
void solve_normal(const Matrix& r, Span x, double* lengths);

struct ExtremeValues {
  double largest, smallest;
};

// Bounds on R's singular values that cost a few solves. The largest is certain. The smallest is
// within a factor of about ten, and too large with a chance below one in a million.
ExtremeValues bounds_on_values(const Matrix& r);

}  // namespace rankfold
