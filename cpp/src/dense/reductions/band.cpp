#include "dense/reductions/band.hpp"

#include "kernels/dispatch.hpp"
#include "runtime/team.hpp"

namespace rankfold {
namespace {

// A row holds the entries from kBand left of the diagonal to 2 kBand right of it.
constexpr Index kBandStride = 3 * kBand;

}  // namespace

Band::Band(Index size, bool is_symmetric)
    : size_(size),
      is_symmetric_(is_symmetric),
      storage_((size + kBand + 1) * (kBandStride + 1)),
      entries_{storage_.data() + kBand, size, size, kBandStride, 1} {}

// A step touches only what the next step of the sweep before it has finished with. So sweep i takes
// step s at time 2 i + s, and all the steps of one time are independent.
void Band::chase() const {
  constexpr Index kLeastSteps = 8, kMostParts = 16;
  const Matrix lefts = Matrix::uninitialised(size_ / kBand + 1, kBand + 1);
  const auto corner = [](Index sweep, Index step) { return sweep + 1 + step * kBand; };
  for (Index time = 0, oldest = 0; oldest + 1 < size_; ++time) {
    if (time % 64 == 0) checkpoint();
    const Index newest = std::min(time / 2, size_ - 2);
    while (oldest <= newest && corner(oldest, time - 2 * oldest) >= size_) ++oldest;
    const Range sweeps{oldest, newest + 1 - oldest};
    const Index parts = count_parts(sweeps.count, kLeastSteps, kMostParts);
    Team(parts, HUGE_VAL).run_settled([&](Index part, int) {
      const Range own = sweeps.part(part, parts);
      for (Index sweep = own.first; sweep < own.end(); ++sweep) {
        const Index step = time - 2 * sweep, at = corner(sweep, step);
        kernels::active().chase_bulge({&entries_(at, at), kBandStride,
                                       step > 0 ? lefts.row(step - 1) : nullptr, lefts.row(step),
                                       is_symmetric_});
      }
    });
  }
}

Values Band::diagonal(Index offset) const {
  Values values(size_);
  for (Index i = 0; i + offset < size_; ++i) values[i] = entries_(i, i + offset);
  return values;
}

}  // namespace rankfold
