// The SVD of an upper bidiagonal matrix, by divide and conquer.
#pragma once

#include <optional>

#include "dense/matrix.hpp"

namespace rankfold {

// above[i] is entry (i, i + 1), and the last is zero.
struct Bidiagonal {
  Values diagonal;
  Values above;
};

// The values in descending order, or nothing if an iteration stalls. `left` and `right` receive as
// many leading vectors as they have rows.
std::optional<Values> bidiagonal_svd(const Bidiagonal& b, Span left, Span right);

}  // namespace rankfold
