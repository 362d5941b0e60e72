#pragma once

#include "dense/table.hpp"
#include "rankfold/pca.hpp"

namespace rankfold {

// fit_pca, with the model's precision T free of the table's.
template <class T>
PcaModel<T> fit_table(const Table& table, const PcaOptions& options,
                      const double* frequencies = nullptr);

}  // namespace rankfold
