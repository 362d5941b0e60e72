// The functions of a stack, for real and complex entries of either precision. The public ones are
// their real cases, and their headers say what each gives.
#pragma once

#include "dense/given_svd.hpp"
#include "rankfold/lstsq.hpp"
#include "rankfold/svd.hpp"

namespace rankfold {

template <class T>
struct Stacked {
  static void svd(Stack<const T> a, Stack<T> u, Real<T>* s, Stack<T> vh, Symmetry symmetry,
                  OnInvalid on_invalid);
  static void matrix_rank(Stack<const T> a, Index* ranks, Symmetry symmetry,
                          const RankOptions& options);
  static void pinv(Stack<const T> a, Stack<T> inverse, Symmetry symmetry,
                   const RankOptions& options);
  static void polar(Stack<const T> a, Stack<T> q, Stack<T> p, bool rotation, OnInvalid on_invalid);

  // The `count` largest pairs.
  static void eigh(Stack<const T> a, Index count, Real<T>* values, Stack<T> vectors,
                   OnInvalid on_invalid);
};

// `lstsq` for a matrix that was computed from float entries, and so takes their rank rule.
void lstsq_of_widened(Stack<const double> a, Stack<const double> b, Stack<double> x,
                      const LstsqOptions& options, const LstsqDetails<double>& details);

// Compiles a member of Stacked for every type of entry.
#define RANKFOLD_FOR_EVERY_ENTRY(define) \
  define(float) define(double) define(std::complex<float>) define(std::complex<double>)

}  // namespace rankfold
