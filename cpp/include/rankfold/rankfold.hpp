// The whole C++ interface.
#pragma once

#include "rankfold/batch_pca.hpp"
#include "rankfold/eigh.hpp"
#include "rankfold/errors.hpp"
#include "rankfold/incremental_pca.hpp"
#include "rankfold/lapack.hpp"
#include "rankfold/linear_operator.hpp"
#include "rankfold/lstsq.hpp"
#include "rankfold/model_file.hpp"
#include "rankfold/pca.hpp"
#include "rankfold/polar.hpp"
#include "rankfold/power_iteration.hpp"
#include "rankfold/projection.hpp"
#include "rankfold/runtime.hpp"
#include "rankfold/svd.hpp"
#include "rankfold/truncated_svd.hpp"
#include "rankfold/view.hpp"
