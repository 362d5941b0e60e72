// One pass over a table A for its column totals and, if wanted, A'A.
#pragma once

#include "dense/matrix.hpp"
#include "dense/table.hpp"
#include "kernels/dispatch.hpp"

namespace rankfold {

struct Scatter {
  Values sums;  // weighted like the squares
  Values squares;
  Values nonzero;  // positive where a column has any entry but zero
  Matrix products;
  // Bounds the rounding of products(i, j), relative to sqrt(squares[i] * squares[j]).
  double rounding = 0;
};

// The `rounding` of the sum of two such matrices. The addition's own is independent of theirs.
inline double rounding_of_sum(double a, double b) { return std::hypot(std::max(a, b), kEpsilon); }

Scatter column_totals(const Table& table);

// Blocks of rows are multiplied out in the precision `tiles`, and added up in float64.
Scatter scatter(const Table& table, Precision tiles);

// Of a table's stored bytes, whatever its map. It is exact, since float64 holds every integer that
// fewer than 10^11 rows can give.
Scatter byte_scatter(const Table& table, const kernels::ByteKernels& kernel = kernels::bytes());

// The first column whose squares were not safe from overflow and underflow, or -1.
Index column_out_of_range(const Scatter& totals, Precision tiles);

}  // namespace rankfold
