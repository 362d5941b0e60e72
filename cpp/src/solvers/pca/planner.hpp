#pragma once

#include "passes/passes.hpp"
#include "rankfold/pca.hpp"

namespace rankfold {

// The PCA of any table. The model's precision T is free of the table's.
template <class T>
PcaModel<T> fit_table(Passes& table, const SampleWeights& weights, const PcaOptions& options);

}  // namespace rankfold
