#pragma once

#include "dense/matrix.hpp"
#include "runtime/function_ref.hpp"

namespace rankfold {

struct Eigenpairs {
  Values values;   // descending
  Matrix vectors;  // of the leading values
};

// The `count` largest eigenvalues of a finite symmetric matrix, and vectors for as many of them as
// `vectors_wanted` asks on seeing those.
Eigenpairs largest_eigenpairs(ConstSpan symmetric, Index count,
                              FunctionRef<Index(const Values&)> vectors_wanted);

}  // namespace rankfold
