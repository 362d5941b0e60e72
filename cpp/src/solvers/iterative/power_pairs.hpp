#pragma once

#include "solvers/iterative/lanczos.hpp"

namespace rankfold {

// What `lanczos` finds, by power iteration with deflation on a factored operator. Here `max_passes`
// counts for each vector.
RitzPairs power_pairs(SymmetricOperator& op, FunctionRef<LanczosGoal(const Values&)> goal,
                      const LanczosOptions& options);

}  // namespace rankfold
