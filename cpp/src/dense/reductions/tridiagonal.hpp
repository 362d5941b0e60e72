// The largest eigenpairs of a symmetric tridiagonal matrix, at a cost in proportion to their
// number.
#pragma once

#include <optional>

#include "dense/matrix.hpp"

namespace rankfold {

// Scaled to about 1. Coupling i joins rows i - 1 and i, and the first is zero.
struct Tridiagonal {
  Values diagonal;
  Values couplings;
};

struct Eigenpairs {
  Values values;   // descending
  Matrix vectors;  // of the leading values
};

Index count_eigenvalues_above(const Tridiagonal& t, double bound);

// Goes on, by bisection, until `values` holds at least the `count` largest, in descending order.
void extend_eigenvalues(const Tridiagonal& t, Index count, Values& values);

// The `count` largest values, by whichever of bisection and divide and conquer is quicker.
Values largest_eigenvalues(const Tridiagonal& t, Index count);

// The vectors of the first `count` values. This can fail on large clusters.
std::optional<Eigenpairs> by_inverse_iteration(const Tridiagonal& t, const Values& values,
                                               Index count);

// The first `count` pairs, or nothing if an iteration stalls.
std::optional<Eigenpairs> by_divide_and_conquer(const Tridiagonal& t, Index count);

}  // namespace rankfold
