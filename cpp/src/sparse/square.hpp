// A'A or A A' of a standardised sparse table.
#pragma once

#include "dense/scatter.hpp"
#include "sparse/centred_lines.hpp"

namespace rankfold {

// The sum over the lines of each one's outer product with itself. Its `squares` are the scale of
// the rounding: what was summed before the mean was taken off.
Scatter sparse_square(const CentredLines& a);

// What that costs for this side, in the unit of operators/costs.hpp.
double sparse_square_cost(const SparseTable& table, Side side);

}  // namespace rankfold
