#pragma once

#include <cstdint>

#include "rankfold/view.hpp"

namespace rankfold {

// SplitMix64. The standard library's distributions differ between implementations.
class Random {
 public:
  explicit Random(std::uint64_t seed = 0) : state_(seed) {}

  // In (-1, 1).
  double uniform() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15u;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebu;
    return (double((bits ^ (bits >> 31)) >> 12) + 0.5) * 0x1p-51 - 1;
  }

  void fill(View<double> target) {
    for (Index i = 0; i < target.rows; ++i) {
      for (Index j = 0; j < target.cols; ++j) target(i, j) = uniform();
    }
  }

 private:
  std::uint64_t state_;
};

}  // namespace rankfold
