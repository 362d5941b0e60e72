// Threaded products with a compressed sparse matrix. Its lines are the rows of CSR or the columns
// of CSC, and its indices have been checked.
#pragma once

#include "dense/matrix.hpp"
#include "kernels/kernels.hpp"

namespace rankfold {

// images(i, line) = sum of value * vectors(i, index) over the line.
template <class I>
void sparse_gather(const kernels::SparseLines<I>& a, ConstSpan vectors, Span images);

// images(i, index) = sum of value * vectors(i, line) over all lines.
template <class I>
void sparse_scatter(const kernels::SparseLines<I>& a, ConstSpan vectors, Span images);

}  // namespace rankfold
