// The rules that every solver shares.
#pragma once

#include "dense/table.hpp"

namespace rankfold {

// The accuracy rule: the relative error allowed in a variance or singular value.
constexpr double allowed_error(Precision input) {
  return input == Precision::float32 ? 1e-5 : 1e-9;
}

// The rounding allowed for when a cumulative share is compared with a fraction.
constexpr double share_allowance(Precision input) {
  return input == Precision::float32 ? 1e-6 : 1e-12;
}

constexpr double epsilon_of(Precision input) {
  return input == Precision::float32 ? std::numeric_limits<float>::epsilon() : kEpsilon;
}

// The sign rule: 1 or -1, whichever makes the largest entry positive. Entries within 1e-6 of the
// largest are tied, and the first of them decides, so that rounding cannot.
inline double conventional_sign(const double* vector, Index count) {
  const double tied = largest_magnitude(row_major(vector, 1, count)) * (1 - 1e-6);
  const double* first =
      std::find_if(vector, vector + count, [&](double x) { return std::abs(x) >= tied; });
  return first != vector + count && *first < 0 ? -1 : 1;
}

}  // namespace rankfold
