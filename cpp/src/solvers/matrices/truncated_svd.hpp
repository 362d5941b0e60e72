#pragma once

#include "passes/passes.hpp"
#include "rankfold/truncated_svd.hpp"

namespace rankfold {

// A table of any kind has PCA's choice of routes.
TruncatedSvd truncated_svd(Passes& table, Index k, const TruncatedSvdOptions& options);

}  // namespace rankfold
