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

// In descending order, by bisection.
Values largest_eigenvalues(const Tridiagonal& t, Index count);

// The vectors of the first `count` values, or nothing if every iteration stalls.
std::optional<Matrix> eigenvectors(const Tridiagonal& t, const Values& values, Index count);

}  // namespace rankfold
