#include "dense/reductions/arrowhead.hpp"

#include <atomic>

#include "kernels/dispatch.hpp"
#include "runtime/range.hpp"
#include "runtime/team.hpp"

namespace rankfold {

Arrowhead::Arrowhead(Index largest, bool with_left)
    : with_left_(with_left),
      entries_(4, largest + kernels::kMostLanes),
      storage_(
          Matrix::uninitialised((1 + with_left) * (largest + 1), largest + kernels::kMostLanes)) {}

bool Arrowhead::solve(Index count, const Index* rows) {
  const kernels::Kernels& kernel = kernels::active();
  const Index stride = padded_stride(count);
  right_ = {storage_.row(0), count + 1, count, stride, 1};
  left_ = with_left_ ? right_.row_range(count + 1, count + 1) : Span{};
  std::fill_n(d() + count, kernels::kMostLanes, d()[count - 1]);
  double z_squares = 0;
  for (Index i = 0; i < count; ++i) z_squares += z()[i] * z()[i];
  const kernels::Secular job{d(), z(), count, z_squares, entries_.row(2), entries_.row(3)};

  const auto for_each_vector_of_lanes = [&](auto work) {
    constexpr Index kTaskRoots = 32;
    const auto run = [&](Index task, int) {
      const Range roots = Range{0, count}.from(task * kTaskRoots, kTaskRoots);
      for (Index j = roots.first; j < roots.end(); j += kernel.lanes) work(j);
    };
    if (count <= kTaskRoots) return run(0, 0);
    Team(divide_up(count, kTaskRoots), 200 * double(count * count)).run(run);
  };
  std::atomic<bool> stalled{false};
  for_each_vector_of_lanes([&](Index j) {
    if (!kernel.secular_roots(job, j)) stalled = true;
  });
  if (stalled) return false;
  for_each_vector_of_lanes([&](Index i) { kernel.secular_weights(job, i); });
  const kernels::SecularVectors into{left_.data, right_.data, stride, rows};
  for_each_vector_of_lanes([&](Index j) { kernel.secular_vectors(job, into, j); });
  return true;
}

}  // namespace rankfold
