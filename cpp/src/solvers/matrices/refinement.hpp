// Iterative refinement of Bjorck's augmented system
//   r + A y = b,   A'r = c,
// which is least squares for y when c = 0, and the shortest r with A'r = c when b = 0.
//
// Bjorck refines y and r in working precision, with the Q of a QR factorisation. Here both are held
// in double-double, so that g = A'r - c is exact enough to correct y by (A'A)^-1 g. That gains the
// same factor eps cond(A) at each step, in one pass and with no Q.
//
// Double-double costs ten times as much as a matrix product. So many right-hand sides first take
// the same steps in float64, as one block. Rounding then sets a floor under the steps, and a side
// whose step is negligible even so is done.
#pragma once

#include "dense/table.hpp"
#include "runtime/function_ref.hpp"

namespace rankfold {

struct NormalSolver {
  // Turns each row g into about (A'A)^-1 g, and writes the norm of A times that.
  FunctionRef<void(Span g, double* norms)> correct;
  double largest, smallest;  // singular values, or bounds on them
};

// Each matrix has one row per right-hand side. `b`, `c` and `r` have none if zero or not wanted.
struct AugmentedSystem {
  ConstSpan b, c;
  Span y, r;
};

// Improves y from its given value. Returns the sum of squares of each r, if c is zero.
Values refine(const Table& a, const NormalSolver& solver, const AugmentedSystem& system);

}  // namespace rankfold
