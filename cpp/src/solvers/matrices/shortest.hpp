// The shortest of the solutions that fit alike, when the columns have unequal units.
#pragma once

#include "dense/matrix.hpp"

namespace rankfold {

// Below this ratio of units, rounding in a long column is too small to pass for a short one.
constexpr double kUnequalUnits = 1e4;

// Whether the sizes other than zero differ by more than that.
bool has_unequal_units(const Values& sizes);

// Multiplies column j by factors[j].
void scale_columns(Span rows, const Values& factors);

// The rows of `steps` are changes of y, where x = y * factors. This takes from each its part in the
// null space, as x measures it. The rows of `row_space` span the rest, in the coordinates of y, and
// their entries are known to within `noise`.
Matrix shortest_equivalents(const Matrix& steps, Matrix row_space, const Values& factors,
                            double noise);

}  // namespace rankfold
