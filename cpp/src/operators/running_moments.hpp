// Moments that can be merged.
#pragma once

#include "operators/moments.hpp"
#include "rankfold/incremental_pca.hpp"

namespace rankfold {

// Always in float64: a stream cannot be read again if float32 should prove too coarse.
RunningMoments running_moments(const Table& batch, const double* frequencies, bool with_scatter);

// Adds `other`, which has a scatter just if `into` has.
void merge_moments(RunningMoments& into, const RunningMoments& other);

// Throws unless the arrays fit together.
void require_consistent(const RunningMoments& moments);

// Throws unless consistent moments have a scatter that some table could have.
void require_possible_scatter(const RunningMoments& moments);

Moments as_moments(const RunningMoments& running);

}  // namespace rankfold
