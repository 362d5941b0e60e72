// The driver: take the cheapest route, and a more accurate one while the estimates miss the rule.
#include "solvers/pca/planner.hpp"

#include <cstdio>
#include <stdexcept>

#include "operators/running_moments.hpp"
#include "runtime/require.hpp"
#include "solvers/conventions.hpp"
#include "solvers/pca/accuracy.hpp"
#include "solvers/pca/model.hpp"

namespace rankfold {
namespace {

void validate(const Table& table, const PcaOptions& options) {
  require(table.rows() > 0 && table.cols() > 0, "The table is empty.");
  require(options.ddof >= 0, "ddof must not be negative.");
  require(options.tol >= 0 && std::isfinite(options.tol), "tol must be finite and not negative.");
  require(options.max_iter.value_or(1) >= 1, "max_iter must be at least 1.");
  require(options.iterated_power.value_or(0) >= 0, "iterated_power must not be negative.");
  require(options.n_oversamples >= 1, "n_oversamples must be at least 1.");
}

double degrees_of_freedom(const SampleWeights& weights, double ddof) {
  if (weights.total() > ddof * (1 + 1e-12)) return weights.relative_total - ddof / weights.largest;
  char message[200];
  std::snprintf(message, sizeof message,
                weights.roots.empty()
                    ? "Found %g sample(s), but a variance needs more than ddof=%g."
                    : "sample_weight sums to %g, but a variance needs more than ddof=%g. Weights "
                      "are frequencies; for proportions, pass ddof=0.",
                weights.total(), ddof);
  throw std::invalid_argument(message);
}

PcaProblem problem_of(CentredTable& data, const ComponentCount& count, const PcaOptions& options) {
  const Table table = data.table();
  // Rounding also grows, slowly, along the long side.
  const auto [short_side, long_side] = std::minmax({table.rows(), table.cols()});
  return {data, count, options, std::max(options.tol, allowed_error(table.precision())),
          rounding_level(short_side + Index(std::sqrt(double(long_side))))};
}

}  // namespace

template <class T>
PcaModel<T> fit_moments(const RunningMoments& moments, const PcaOptions& asked) {
  require_consistent(moments);
  PcaOptions options = asked;
  options.solver = PcaSolver::covariance_eigh;
  const Table shape(row_major<const T>(nullptr, moments.rows, count_of(moments.shift)));
  validate(shape, options);
  SampleWeights weights(nullptr, moments.rows);
  weights.relative_total = moments.weight;
  const ComponentCount count(options, shape, weights);
  CentredTable data(shape, weights, as_moments(moments), options.centre, options.scale,
                    degrees_of_freedom(weights, options.ddof));
  const PcaProblem problem = problem_of(data, count, options);
  const Route route{PcaSolver::covariance_eigh, false};
  Spectrum spectrum = solve(problem, route);
  const bool values_pass = values_meet_rule(problem, spectrum);
  const Leftover leftover = leftover_of(problem, route, spectrum);
  PcaModel<T> model =
      assemble_model<T>(problem, weights, route, std::move(spectrum), leftover.squares);
  model.accuracy.converged = values_pass && leftover.meets_rule;
  return model;
}

template <class T>
PcaModel<T> fit_table(const Table& table, const PcaOptions& options, const double* frequencies) {
  validate(table, options);
  const SampleWeights weights(frequencies, table.rows());
  const double degrees = degrees_of_freedom(weights, options.ddof);
  const ComponentCount count(options, table, weights);
  std::optional<CentredTable> data;
  for (Route route = first_route(table, options, count);;) {
    const bool fused = route.solver == PcaSolver::covariance_eigh;
    if (fused || !data) {
      data.emplace(table, weights,
                   moments(table, weights, options.centre,
                           fused ? std::optional(route.tiles) : std::nullopt),
                   options.centre, options.scale, degrees);
    }
    const PcaProblem problem = problem_of(*data, count, options);
    Spectrum spectrum = solve(problem, route);
    const std::optional<Route> next = more_accurate_route(route, table, options, count);
    const bool values_pass = values_meet_rule(problem, spectrum);
    if (values_pass || !next) {
      const Leftover leftover = leftover_of(problem, route, spectrum);
      if (leftover.meets_rule || !next) {
        PcaModel<T> model =
            assemble_model<T>(problem, weights, route, std::move(spectrum), leftover.squares);
        model.accuracy.converged = values_pass && leftover.meets_rule;
        return model;
      }
    }
    route = *next;
  }
}

template PcaModel<float> fit_moments(const RunningMoments&, const PcaOptions&);
template PcaModel<double> fit_moments(const RunningMoments&, const PcaOptions&);
template PcaModel<float> fit_table(const Table&, const PcaOptions&, const double*);
template PcaModel<double> fit_table(const Table&, const PcaOptions&, const double*);

PcaModel<float> fit_pca(View<const float> table, const PcaOptions& options, const double* weights) {
  return fit_table<float>(table, options, weights);
}

PcaModel<double> fit_pca(View<const double> table, const PcaOptions& options,
                         const double* weights) {
  return fit_table<double>(table, options, weights);
}

}  // namespace rankfold
