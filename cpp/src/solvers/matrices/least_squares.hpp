// One least-squares problem.
#pragma once

#include <optional>

#include "dense/table.hpp"

namespace rankfold {

struct LeastSquares {
  Matrix solutions;  // one row per right-hand side
  Values residuals;
  Index rank;
  Values singular_values;
};

// There is no result if an entry is not finite.
std::optional<LeastSquares> least_squares(const Table& a, const Table& b,
                                          std::optional<double> rcond);

}  // namespace rankfold
