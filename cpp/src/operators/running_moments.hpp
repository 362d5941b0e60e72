// Moments that can be merged.
#pragma once

#include "operators/moments.hpp"
#include "rankfold/incremental_pca.hpp"

namespace rankfold {

// Of centred moments that were found with these weights, from a table of this precision.
RunningMoments as_running(Moments moments, const SampleWeights& weights, Precision precision);

// Adds `other`, which has a scatter just if `into` has.
void merge_moments(RunningMoments& into, const RunningMoments& other);

// Throws unless the arrays fit together.
void require_consistent(const RunningMoments& moments);

// Throws unless consistent moments have a scatter that some table could have.
void require_possible_scatter(const RunningMoments& moments);

// With weights counted in `weight_unit`. Without `centre`, about zero.
Moments as_moments(RunningMoments running, double weight_unit, bool centre);

}  // namespace rankfold
