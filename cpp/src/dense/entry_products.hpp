// Products of real or complex factors of any size, whose entries the caller turns into a result.
#pragma once

#include "dense/products.hpp"
#include "dense/scalars.hpp"

namespace rankfold {

// The parts of left * right, where right(p, j) gives an entry.
template <class S, class Right>
Matrix parts_of_product(View<S> left, Index cols, Right right) {
  // A complex row is a real combination of each row of `right` and i times that row.
  const Matrix rows = uninitialised_parts<S>(left.cols * kParts<S>, cols);
  Matrix result = uninitialised_parts<S>(left.rows, cols);
  if constexpr (kParts<S> == 2) {
    assign(entries_in<S>(rows),
           [&](Index p, Index j) { return p % 2 ? times_i(right(p / 2, j)) : right(p / 2, j); });
    multiply(parts_of(left), ConstSpan(rows), result);
  } else {
    assign(rows.span(), right);
    multiply(left, ConstSpan(rows), result);
  }
  return result;
}

// Calls use(entry), where entry(i, j) belongs to that product.
template <class S, class Right, class Use>
inline void with_product(View<S> left, Index cols, Right right, Use use) {
  constexpr Index kMostByLoops = 1000;  // multiplications
  if (left.rows * cols * left.cols < kMostByLoops) {
    return use([&](Index i, Index j) {
      S sum = 0;
      for (Index p = 0; p < left.cols; ++p) sum += times(left(i, p), right(p, j));
      return sum;
    });
  }
  const Matrix parts = parts_of_product(left, cols, right);
  use(entries_in<S>(parts));
}

}  // namespace rankfold
