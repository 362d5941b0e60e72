// The kernels for this machine.
#pragma once

#include <type_traits>

#include "kernels/kernels.hpp"

namespace rankfold::kernels {

const Kernels& active();

template <class T>
const TypedKernels<T>& typed() {
  if constexpr (std::is_same_v<T, float>) {
    return active().f32;
  } else {
    return active().f64;
  }
}

template <class I>
const SparseKernels<I>& sparse() {
  if constexpr (sizeof(I) == 4) {
    return active().sparse32;
  } else {
    return active().sparse64;
  }
}

template <class Out>
void pack(const Pack<float, Out>& job) {
  typed<Out>().pack_float(job);
}

inline void pack(const Pack<double, double>& job) { active().pack_double(job); }

}  // namespace rankfold::kernels
