// What scoring and its inverse share.
#pragma once

#include "rankfold/projection.hpp"
#include "runtime/require.hpp"

namespace rankfold {

template <class T, class A, class B>
void require_shapes(View<const T> components, View<A> rows, View<B> scores) {
  require(rows.cols == components.cols && scores.cols == components.rows &&
              rows.rows == scores.rows && rows.cols > 0 &&
              (components.col_stride == 1 || rows.cols == 1),
          "The shapes of the rows, the scores and the components disagree.");
}

}  // namespace rankfold
