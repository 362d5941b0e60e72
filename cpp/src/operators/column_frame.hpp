// A shift near each column's mean and a power-of-two factor near its inverse spread. In that frame
// squares neither cancel, overflow nor underflow. A constant column's shift is its exact value.
#pragma once

#include "operators/centring.hpp"

namespace rankfold {

// From at most 256 rows, so it may be wrong.
Centring sampled_frame(const Table& table, const SampleWeights& weights);

// From the range of every column. Throws NonFiniteInput.
Centring scanned_frame(const Table& table, const SampleWeights& weights);

}  // namespace rankfold
