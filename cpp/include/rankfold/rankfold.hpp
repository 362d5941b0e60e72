// The whole C++ interface.
#pragma once

#include "rankfold/errors.hpp"
#include "rankfold/lapack.hpp"
#include "rankfold/pca.hpp"
#include "rankfold/projection.hpp"
#include "rankfold/runtime.hpp"
#include "rankfold/view.hpp"
