// The largest eigenpairs of a symmetric matrix or operator, by whichever method.
#pragma once

#include "dense/symmetric_eigen.hpp"
#include "rankfold/linear_operator.hpp"
#include "rankfold/pca.hpp"
#include "solvers/iterative/lanczos.hpp"

namespace rankfold {

// `solver` picks power iteration or descent, and otherwise Lanczos. With no `max_passes` in the
// options, the method's own default applies.
RitzPairs iterated_eigenpairs(SymmetricOperator& op, PcaSolver solver,
                              FunctionRef<LanczosGoal(const Values&)> goal, LanczosOptions options);

// The leading pairs of a finite matrix that is scaled to about 1. There are none if that would cost
// more than tridiagonalisation.
std::optional<Eigenpairs> leading_by_lanczos(ConstSpan symmetric, LanczosGoal goal,
                                             std::uint64_t seed);

// The algebraically largest pairs of an operator in any unit, to within rounding of its norm.
RitzPairs operator_eigenpairs(LinearOperator& symmetric, Index count, double flops_per_product);

// The first `count`, to 1e-11 or better, by Lanczos or by tridiagonalisation as is cheaper. The
// matrix is finite and scaled to about 1.
Eigenpairs leading_eigenpairs(ConstSpan symmetric, Index count, std::uint64_t seed);

}  // namespace rankfold
