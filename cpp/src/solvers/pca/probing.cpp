#include "solvers/pca/probing.hpp"

#include "dense/products.hpp"

namespace rankfold {
namespace {

// The root mean square of so few probes is seldom less than half of what it estimates.
constexpr double kProbeMargin = 2;

}  // namespace

Probes::Probes(const EigenEstimates& estimates, Values weights, Random& random)
    : weights_(std::move(weights)),
      spans_all_(std::count(weights_.begin(), weights_.end(), 0.0) == 0),
      probes_(kProbes, estimates.vectors.cols()),
      along_(kProbes, estimates.count()) {
  const auto with_random_sign = [&](double x) { return std::copysign(x, random.uniform()); };
  const Matrix missing(kProbes, estimates.count());
  if (spans_all_ && estimates.count() < probes_.cols()) {
    for (Index p = 0; p < kProbes; ++p) {
      for (Index j = 0; j < probes_.cols(); ++j) probes_(p, j) = with_random_sign(weights_.back());
    }
    dot_rows(probes_, estimates.vectors, missing);
  }
  for (Index p = 0; p < kProbes; ++p) {
    for (Index i = 0; i < estimates.count(); ++i) {
      along_(p, i) = with_random_sign(weights_[i]);
      missing(p, i) = along_(p, i) - missing(p, i);
    }
  }
  multiply(missing, estimates.vectors, probes_, Update::add);
}

double Probes::gap_to_unprobed(const EigenEstimates& estimates, Index i) const {
  const Values &values = estimates.values, &errors = estimates.errors;
  Index above = i, below = i;
  while (above >= 0 && weights_[above] > 0) --above;
  while (below < estimates.count() && weights_[below] > 0) ++below;
  const double floor = below < estimates.count() ? values[below] + errors[below] : estimates.beyond;
  return std::min(above >= 0 ? values[above] - errors[above] - values[i] : HUGE_VAL,
                  values[i] - floor);
}

void Probes::tighten(ConstSpan images, const Values& unseen, EigenEstimates& estimates) const {
  const Matrix found = Matrix::uninitialised(kProbes, estimates.count());
  dot_rows(images, estimates.vectors, found);
  for (Index i = 0; i < estimates.count(); ++i) {
    if (weights_[i] == 0) continue;
    double squares = 0;
    for (Index p = 0; p < kProbes; ++p) {
      const double entry = found(p, i) - estimates.values[i] * along_(p, i);
      squares += entry * entry;
    }
    double error = kProbeMargin * std::sqrt(squares / kProbes) / weights_[i] + unseen[i];
    if (spans_all_) {
      estimates.residuals[i] = std::min(estimates.residuals[i], error);
    } else {
      error += shift_by_coupling(estimates.residuals[i], gap_to_unprobed(estimates, i));
    }
    estimates.errors[i] = std::min(estimates.errors[i], error);
  }
}

}  // namespace rankfold
