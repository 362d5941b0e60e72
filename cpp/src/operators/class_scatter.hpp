// Sums by class and the pooled scatter, in one pass.
#pragma once

#include "dense/table.hpp"

namespace rankfold {

struct ClassScatter {
  Matrix sums;      // of z, by class
  Matrix products;  // the sum of weight * z z'
};

// For each row x of class c, z = (x - shifts(c)) * factors. `weights` has one entry per class.
ClassScatter class_scatter(const Table& table, const Index* labels, ConstSpan shifts,
                           const double* factors, const double* weights);

}  // namespace rankfold
