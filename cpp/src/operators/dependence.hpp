// A glance at a table, to tell whether many of its variances will be tiny.
#pragma once

#include "dense/table.hpp"

namespace rankfold {

// Whether neighbouring columns largely determine each other, as in images, spectra and one-hot
// groups, or are in very different units. It reads a small sample, and is no more than a guess.
bool columns_look_dependent(const Table& table);

}  // namespace rankfold
