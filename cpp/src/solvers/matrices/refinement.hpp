// Iterative refinement of Bjorck's augmented system
//   r + A y = b,   A'r = c,
// which is least squares for y when c = 0, and the shortest r with A'r = c when b = 0.
//
// Bjorck refines y and r in working precision, with the Q of a QR factorisation. Here both are held
// in double-double, so that g = A'r - c is exact enough to correct y by (A'A)^-1 g. That gains the
// same factor eps cond(A) at each step, in one pass and with no Q.
#pragma once

#include "dense/table.hpp"
#include "runtime/function_ref.hpp"

namespace rankfold {

struct NormalSolver {
  // Turns g into about (A'A)^-1 g, and returns the norm of A times that.
  FunctionRef<double(double* g)> correct;
  double largest, smallest;  // singular values
};

// Each matrix has one row per right-hand side. `b`, `c` and `r` have none if zero or not wanted.
struct AugmentedSystem {
  ConstSpan b, c;
  Span y, r;
};

// Improves y from its given value. Returns the sum of squares of each r, if c is zero.
Values refine(const Table& a, const NormalSolver& solver, const AugmentedSystem& system);

}  // namespace rankfold
