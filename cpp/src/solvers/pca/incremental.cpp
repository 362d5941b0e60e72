#include "rankfold/incremental_pca.hpp"

#include "operators/running_moments.hpp"
#include "runtime/require.hpp"
#include "solvers/pca/planner.hpp"

namespace rankfold {
namespace {

void add(RunningMoments& total, RunningMoments part) {
  if (total.rows == 0) {
    total = std::move(part);
  } else {
    merge_moments(total, part);
  }
}

}  // namespace

void IncrementalPca::partial_fit(View<const float> batch, const double* weights) {
  add(moments, running_moments(batch, weights, true));
}

void IncrementalPca::partial_fit(View<const double> batch, const double* weights) {
  add(moments, running_moments(batch, weights, true));
}

void IncrementalPca::merge(const IncrementalPca& other) {
  if (other.moments.rows > 0) add(moments, other.moments);
}

template <class T>
PcaModel<T> IncrementalPca::solve(const PcaOptions& options) const {
  require(options.centre, "Running moments are always centred.");
  return fit_moments<T>(moments, options);
}

template PcaModel<float> IncrementalPca::solve(const PcaOptions&) const;
template PcaModel<double> IncrementalPca::solve(const PcaOptions&) const;

}  // namespace rankfold
