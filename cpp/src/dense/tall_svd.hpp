#pragma once

#include "dense/svd.hpp"

namespace rankfold {

// The SVD of a table with clearly more rows than columns, by way of its triangular factor.
void tall_svd(const Table& a, const SvdView& into);
void tall_svd(View<const Complex> a, const SvdViewOf<Complex>& into);

}  // namespace rankfold
