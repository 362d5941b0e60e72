// The two things that bound a kernel, and nothing else. VECTOR_BYTES is given when compiling.
#include <stddef.h>

typedef double Vector __attribute__((vector_size(VECTOR_BYTES), aligned(8)));
enum { kChains = 12, kStreams = 4, kLanes = VECTOR_BYTES / 8 };

// About `flops` of independent multiply-adds, in registers.
double multiply_add(double flops, double factor) {
  Vector sums[kChains];
  for (int c = 0; c < kChains; ++c) sums[c] = (Vector){0} + c;
  for (size_t left = flops / (2 * kChains * kLanes); left > 0; --left) {
#pragma GCC unroll 12
    for (int c = 0; c < kChains; ++c) sums[c] = sums[c] * factor + factor;
  }
  for (int c = 1; c < kChains; ++c) sums[0] += sums[c];
  return sums[0][0];
}

// Several streams keep more cache lines in flight than one does.
double read_all(const Vector* data, size_t bytes) {
  const size_t length = bytes / VECTOR_BYTES / kStreams;
  Vector sums[kStreams] = {0};
  for (size_t i = 0; i < length; ++i) {
#pragma GCC unroll 4
    for (int s = 0; s < kStreams; ++s) sums[s] += data[s * length + i];
  }
  for (int s = 1; s < kStreams; ++s) sums[0] += sums[s];
  for (int lane = 1; lane < kLanes; ++lane) sums[0][0] += sums[0][lane];
  return sums[0][0];
}
