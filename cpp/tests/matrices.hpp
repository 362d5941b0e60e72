// Matrices whose factors are known in closed form.
#pragma once

#include <cmath>
#include <vector>

#include "rankfold/view.hpp"

namespace tests {

using rankfold::Index;

// Entry i of cosine vector k. For 0 < k < size these are orthonormal, and each sums to zero.
inline double cosine(Index k, Index i, Index size) {
  const double phase = double(k * (2 * i + 1) % (4 * size)) / double(2 * size);
  return std::sqrt(2 / double(size)) * std::cos(std::acos(-1.0) * phase);
}

// Row-major. Singular value k lies along cosine vector k + 1 on both sides.
template <class T = double>
std::vector<T> with_singular_values(Index rows, Index cols, const std::vector<double>& values,
                                    double offset = 0) {
  std::vector<double> sum(rows * cols, offset), across(cols);
  for (Index k = 0; k < Index(values.size()); ++k) {
    for (Index j = 0; j < cols; ++j) across[j] = values[k] * cosine(k + 1, j, cols);
    for (Index i = 0; i < rows; ++i) {
      const double down = cosine(k + 1, i, rows);
      for (Index j = 0; j < cols; ++j) sum[i * cols + j] += down * across[j];
    }
  }
  return {sum.begin(), sum.end()};
}

inline std::vector<double> harmonic(Index count) {
  std::vector<double> values(count);
  for (Index k = 0; k < count; ++k) values[k] = 100 / double(k + 1);
  return values;
}

// The cosine of the angle between a unit vector and cosine vector k, whatever its sign.
template <class T>
double alignment(const T* vector, Index k, Index size) {
  double sum = 0;
  for (Index i = 0; i < size; ++i) sum += vector[i] * cosine(k, i, size);
  return std::abs(sum);
}

}  // namespace tests
