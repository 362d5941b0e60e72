// Narrow passes over the table, for the values that a formed square left in doubt.
#pragma once

#include "solvers/pca/formed_square.hpp"
#include "solvers/pca/spectrum.hpp"

namespace rankfold {

// Improves the estimates until they meet the accuracy rule, or the route's budget is spent.
void repair(const PcaProblem& problem, const Route& route, const FormedSquare& square,
            EigenEstimates& estimates);

}  // namespace rankfold
