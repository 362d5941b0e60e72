#pragma once

#include "dense/table.hpp"

namespace rankfold {

// As `triangular_factor`, for a table with many columns and too few rows to share out. The threads
// share each block of rows, which is a few times as tall as wide.
Matrix triangular_factor_by_panels(const Table& table);

}  // namespace rankfold
