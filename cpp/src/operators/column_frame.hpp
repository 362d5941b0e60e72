// A shift near each column's mean and a power-of-two factor near its inverse spread. In that frame
// squares neither cancel, overflow nor underflow. A constant column's shift is its exact value.
#pragma once

#include "operators/centring.hpp"

namespace rankfold {

// From at most 256 rows, so it may be wrong. For products, a column that mostly has one value,
// as the background of an image does, is shifted by that. Those entries then add exactly nothing,
// where their tiny products would be rounded away beside the few large ones.
Centring sampled_frame(const Table& table, const SampleWeights& weights, bool for_products);

// From the range of every column. Throws NonFiniteInput.
Centring scanned_frame(const Table& table, const SampleWeights& weights);

}  // namespace rankfold
