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

// The constant rule: a column is constant if its spread (the root mean square about its mean) is
// within the rounding of its stored values, as that of 0.3 and 0.1 + 0.2 is.
inline bool is_constant(double spread, double mean, Precision input) {
  return spread <= epsilon_of(input) * std::abs(mean);
}

// The rank rule: a singular value counts when it exceeds this times the largest. The second term is
// the arithmetic's error. The first bounds what rounding the entries to float32 can have added, in
// units of the largest value: `frobenius` is the matrix's Frobenius norm in those units.
inline double default_rtol(Precision input, Index rows, Index cols, double frobenius) {
  return std::max(input == Precision::float32 ? 2 * epsilon_of(input) * frobenius : 0,
                  kEpsilon * double(std::max(rows, cols)));
}

inline double default_rtol(Precision input, Index rows, Index cols, const double* values) {
  double squares = 0;
  if (input == Precision::float32 && std::min(rows, cols) > 0 && values[0] > 0) {
    for (Index i = 0; i < std::min(rows, cols); ++i) squares += values[i] * values[i];
    squares /= values[0] * values[0];
  }
  return default_rtol(input, rows, cols, std::sqrt(squares));
}

inline Index rank_of(const double* values, Index count, double rtol, double atol = 0) {
  return std::count_if(values, values + count,
                       [&](double value) { return value > rtol * values[0] && value > atol; });
}

// The sign rule: 1 or -1, whichever makes the largest entry positive. Entries within 1e-6 of the
// largest are tied, and the first of them decides, so that rounding cannot.
inline double conventional_sign(const double* vector, Index count, Index stride = 1) {
  constexpr double kTied = 1 - 1e-6;
  double up = 0, down = 0;
  for (Index i = 0; i < count; ++i) {
    up = std::max(up, vector[i * stride]);
    down = std::max(down, -vector[i * stride]);
  }
  const double tied = std::max(up, down) * kTied;
  if (std::min(up, down) < tied) return std::copysign(1.0, up - down);
  for (Index i = 0; i < count; ++i) {
    if (std::abs(vector[i * stride]) >= tied) return vector[i * stride] < 0 ? -1 : 1;
  }
  return 1;
}

}  // namespace rankfold
