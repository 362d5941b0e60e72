#pragma once

#include "dense/table.hpp"
#include "rankfold/incremental_pca.hpp"

namespace rankfold {

// fit_pca, with the model's precision T free of the table's.
template <class T>
PcaModel<T> fit_table(const Table& table, const PcaOptions& options,
                      const double* frequencies = nullptr);

// Without `options.centre`, the moments must be about zero already.
template <class T>
PcaModel<T> fit_moments(const RunningMoments& moments, const PcaOptions& options);

}  // namespace rankfold
