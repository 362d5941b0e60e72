#pragma once

#include "solvers/iterative/lanczos.hpp"

namespace rankfold {

// What `lanczos` finds, by descent on the reconstruction error  trace(S) - trace(X S X')  over
// orthonormal rows X.
//
// The gradient is the residual X S - (X S X') X. Each step goes to the best X in the span of X, the
// gradient and the last step, so there is no learning rate: this is Knyazev's LOBPCG, with no
// preconditioner. Nothing is deflated, so every value carries the rounding of the largest.
RitzPairs gradient_pairs(SymmetricOperator& op, FunctionRef<LanczosGoal(const Values&)> goal,
                         const LanczosOptions& options);

}  // namespace rankfold
