#include "rankfold/incremental_pca.hpp"

#include "passes/dense_passes.hpp"
#include "passes/stream_passes.hpp"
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

RunningMoments moments_of_batch(const Table& batch, const double* weights) {
  require(batch.rows() > 0 && batch.cols() > 0, "The batch is empty.");
  DensePasses passes(batch);
  return running_moments(passes, batch.precision(), SampleWeights(weights, batch.rows()), true);
}

}  // namespace

void IncrementalPca::partial_fit(View<const float> batch, const double* weights) {
  add(moments, moments_of_batch(batch, weights));
}

void IncrementalPca::partial_fit(View<const double> batch, const double* weights) {
  add(moments, moments_of_batch(batch, weights));
}

void IncrementalPca::merge(const IncrementalPca& other) {
  if (other.moments.rows > 0) add(moments, other.moments);
}

template <class T>
PcaModel<T> IncrementalPca::solve(const PcaOptions& options) const {
  require(options.centre, "Running moments are always centred.");
  StreamPasses stream(moments);
  PcaOptions of_matrix = options;
  of_matrix.solver = PcaSolver::covariance_eigh;
  return fit_table<T>(stream, stream.weights(), of_matrix);
}

template PcaModel<float> IncrementalPca::solve(const PcaOptions&) const;
template PcaModel<double> IncrementalPca::solve(const PcaOptions&) const;

}  // namespace rankfold
