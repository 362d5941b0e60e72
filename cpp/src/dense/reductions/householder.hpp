// Householder reflections H = I - tau v v', on data scaled to about 1.
#pragma once

#include "dense/matrix.hpp"
#include "kernels/reflection.hpp"

namespace rankfold {

using kernels::Reflection;
using kernels::reflection;

// Replaces x by the v of the reflection that takes it onto its last axis.
Reflection reflect_onto_last(double* x, Index count);

// x = x H_0 H_1 ... for each row x of `vectors`, which may have any layout. Row i of `reflections`
// is the v of H_i. The last is as long as a row, and each before it is one shorter, and padded with
// zeros.
void apply_reflections(ConstSpan reflections, const double* taus, Span vectors);

// The upper triangular T of H_0 H_1 ... = I - V' T V grows by one column per reflection:
// T(:j, j) = -tau T(:j, :j) overlaps, where overlaps[i] is v_i . v_j.
inline void extend_block_reflection(Span t, Index j, double tau, const double* overlaps) {
  for (Index i = 0; i < j; ++i) {
    double sum = 0;
    for (Index p = i; p < j; ++p) sum += t(i, p) * overlaps[p];
    t(i, j) = -tau * sum;
  }
  t(j, j) = tau;
}

}  // namespace rankfold
