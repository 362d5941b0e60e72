#pragma once

#include "operators/moments.hpp"
#include "sparse/table.hpp"

namespace rankfold {

// The columns' means and squares, from the stored entries and the weight of the zeros. Without
// `centre`, the mean counts as zero.
Moments sparse_moments(const SparseTable& table, const SampleWeights& weights, bool centre);

}  // namespace rankfold
