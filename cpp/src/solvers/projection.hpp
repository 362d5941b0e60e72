// What scoring and its inverse share.
#pragma once

#include <cstdint>

#include "rankfold/projection.hpp"
#include "runtime/require.hpp"

namespace rankfold {

// Bytes score as their float64 values do.
bool project(const Projection<double>& onto, View<const std::uint8_t> rows, View<double> scores);
bool project(const Projection<double>& onto, View<const std::int8_t> rows, View<double> scores);

template <class T, class A, class B>
void require_shapes(View<const T> components, View<A> rows, View<B> scores) {
  require(rows.cols == components.cols && scores.cols == components.rows &&
              rows.rows == scores.rows && rows.cols > 0 &&
              (components.col_stride == 1 || rows.cols == 1),
          "The shapes of the rows, the scores and the components disagree.");
}

}  // namespace rankfold
