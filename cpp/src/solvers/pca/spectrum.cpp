#include "solvers/pca/spectrum.hpp"

#include <numeric>

#include "dense/svd.hpp"
#include "dense/symmetric_eigen.hpp"
#include "runtime/progress.hpp"
#include "solvers/conventions.hpp"
#include "solvers/iterative/costs.hpp"
#include "solvers/iterative/eigenpairs.hpp"
#include "solvers/pca/probed_operator.hpp"

namespace rankfold {
namespace {

Index kept_count(const PcaProblem& problem, const Values& values) {
  const double zero_level = values.empty() ? 0 : problem.stable_allowance(0, values[0]);
  return problem.count.choose(values, problem.data.total, problem.data.rank_bound, zero_level);
}

Index vectors_needed(const PcaProblem& problem, const Values& values) {
  return std::min(problem.data.rank_bound, problem.count.needs_whole_spectrum()
                                               ? problem.data.rank_bound
                                               : kept_count(problem, values));
}

Spectrum spectrum_of(const PcaProblem& problem, Values values, Matrix vectors) {
  Spectrum spectrum;
  values.resize(std::min(count_of(values), problem.data.rank_bound));
  for (double& value : values) value = std::max(value, 0.0);
  spectrum.kept = kept_count(problem, values);
  spectrum.values = std::move(values);
  spectrum.errors = spectrum.residuals = Values(vectors.rows());
  spectrum.vectors = std::move(vectors);
  return spectrum;
}

// A residual r tilts vector i out of the span by r / gap, which moves r^2 / gap of variance.
double leakage(const Spectrum& spectrum, Index i, double residual) {
  const Index next = spectrum.vectors.rows();
  const double gap =
      spectrum.values[i] - (next < count_of(spectrum.values) ? spectrum.values[next] : 0);
  return gap > residual ? residual * residual / gap : residual;
}

Spectrum from_ritz_pairs(const PcaProblem& problem, RitzPairs pairs) {
  Spectrum spectrum = spectrum_of(problem, pairs.values, std::move(pairs.vectors));
  for (Index i = 0; i < spectrum.vectors.rows(); ++i) {
    // A Ritz value's error is at most its residual, and the square of that over the gap to the
    // values left out, once that gap can be trusted.
    const double residual = pairs.residuals[i], squared = leakage(spectrum, i, residual);
    spectrum.errors[i] =
        pairs.rounding[i] + (pairs.converged ? std::min(residual, 4 * squared) : residual);
    spectrum.residuals[i] = pairs.rounding[i] + residual;
    // Close values need not be resolved, so each may stand for a larger one within its reach.
    const double reach = reach_of_residual(spectrum.vectors.cols()) * residual;
    const auto is_near = [&](Index j) {
      return j >= 0 && j < count_of(pairs.values) &&
             std::abs(pairs.values[j] - pairs.values[i]) < reach;
    };
    if (is_near(i - 1) || is_near(i + 1)) {
      const double unresolved = std::min(reach, problem.allowed_error / 2 * spectrum.values[i]);
      spectrum.errors[i] = std::max(spectrum.errors[i], unresolved);
    }
    spectrum.leakage += squared;
  }
  spectrum.passes = pairs.passes;
  spectrum.stopped_short = !pairs.converged;
  return spectrum;
}

RitzPairs iterate(const PcaProblem& problem, SymmetricOperator& op, double tolerance,
                  LanczosOptions options) {
  options.seed = problem.options.seed;
  options.look_past_below = problem.data.rank_bound;
  const auto goal = [&](const Values& values) {
    const Index count = vectors_needed(problem, values);
    const auto end = values.begin() + std::min(count, count_of(values));
    // The little that nearly low-rank data leave over is only right if the vectors are.
    const bool little_left = std::accumulate(values.begin(), end, 0.0) >
                             problem.data.total * (1 - 1e4 * tolerance * tolerance - 1e-11);
    return LanczosGoal{count, little_left && problem.options.tol == 0 ? 0 : tolerance};
  };
  return iterated_eigenpairs(op, problem.options.solver, goal, options);
}

// "randomized" is the same iteration with a block as wide as the whole sketch. After q + 2 passes
// its space holds that of a sketch with q power iterations.
Spectrum by_iteration(const PcaProblem& problem, const Route& route) {
  CentredTable& data = problem.data;
  const Index size = data.profile.size(route.side);
  const PcaOptions& asked = problem.options;
  LanczosOptions options;
  options.max_passes = asked.max_iter.value_or(route.pass_budget.value_or(0));
  if (route.pass_budget) options.max_passes = std::min(options.max_passes, *route.pass_budget);
  if (route.solver == PcaSolver::randomized) {
    options.block = std::min(problem.count.fixed().value_or(kLanczosBlock), size) +
                    std::min(asked.n_oversamples, size);
    if (asked.iterated_power) options.max_passes = *asked.iterated_power + 2;
  }
  const bool by_name = asked.solver != PcaSolver::automatic;
  const auto square = data.passes.square(data.map(), route.side);
  ProbedOperator op(*square);
  Spectrum spectrum = from_ritz_pairs(
      problem,
      iterate(problem, op, by_name && asked.tol == 0 ? 0 : problem.allowed_error / 2, options));
  spectrum.tail_squares = op.squares_outside(spectrum.vectors);
  return spectrum;
}

Spectrum of_matrix(const PcaProblem& problem, ConstSpan matrix, Precision tiles) {
  const Index rank = problem.data.rank_bound;
  const std::optional<Index> count = problem.count.fixed();
  if (const auto budget =
          count ? cost::matrix_pass_budget(matrix.rows, *count, tiles) : std::nullopt) {
    SymmetricMatrixOperator op(matrix);
    LanczosOptions options;
    options.max_passes = *budget;
    RitzPairs pairs = iterate(problem, op, tiles == Precision::float32 ? 1e-7 : 0, options);
    pairs.passes = 1;
    if (pairs.converged) return from_ritz_pairs(problem, std::move(pairs));
  }
  Eigenpairs pairs =
      largest_eigenpairs(matrix, count ? std::min(*count + 1, rank) : rank,
                         [&](const Values& values) { return vectors_needed(problem, values); });
  return spectrum_of(problem, std::move(pairs.values), std::move(pairs.vectors));
}

// An eigensolver gives every value to within rounding of the largest. Where columns have unequal
// units, the Rayleigh quotient v'Sv of a small one is far better. It rounds only as the columns
// that v lies in do, and a coupling c = u'Sv with another vector moves it by only c^2 over their
// gap.
void polish_values(const PcaProblem& problem, const Scatter& scatter, Spectrum& spectrum) {
  const Index size = scatter.products.rows(), count = spectrum.vectors.rows();
  const auto is_short = [&](Index i) {
    return spectrum.errors[i] > problem.allowed_error / 2 * spectrum.values[i];
  };
  Index first = 0;
  while (first < count && !is_short(first)) ++first;
  if (first == count) return;
  const Values found = spectrum.values, errors = spectrum.errors;
  const double rounding = scatter.rounding + rounding_level(size);
  const Matrix images = product(spectrum.vectors.row_range(first, count - first), scatter.products);
  const Matrix couplings = Matrix::uninitialised(count - first, count);
  dot_rows(images, spectrum.vectors, couplings);
  Values reaches(count);  // entry (i, j) of V S V' rounds in proportion to reaches i and j
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < size; ++j)
      reaches[i] += std::abs(spectrum.vectors(i, j)) * std::sqrt(scatter.squares[j]);
  }
  for (Index i = first; i < count; ++i) {
    double error = rounding * reaches[i] * reaches[i];
    const auto couple = [&](double coupling, double gap) {
      error += gap > 4 * coupling ? 2 * coupling * coupling / gap : HUGE_VAL;
    };
    for (Index j = 0; j < count; ++j) {
      if (j == i) continue;
      couple(std::abs(couplings(i - first, j)) + rounding * reaches[i] * reaches[j],
             std::abs(found[i] - found[j]) - errors[i] - errors[j]);
    }
    if (count < count_of(found))
      couple(spectrum.residuals[i], found[i] - found[count] - 2 * errors[i]);
    if (!is_short(i) || error >= errors[i]) continue;
    spectrum.errors[i] = error;
    spectrum.values[i] = couplings(i - first, i);
  }
}

// Entry (j, k) of the scatter is off by at most d sqrt(S_jj S_kk). Errors that act together scale a
// value l by 1 + d; unrelated ones move it by about d q, with q = sum v_j^2 S_jj. On coarsely
// quantised data many entries round alike, which moves any value by up to about d l_1 / 10.
// Rounding the entries of A as they are packed adds eps sqrt(l q).
Spectrum by_squaring(const PcaProblem& problem, const Scatter& scatter, Precision tiles) {
  Spectrum spectrum = of_matrix(problem, scatter.products, tiles);
  const Index size = scatter.products.rows();
  const double trace = std::accumulate(scatter.squares.begin(), scatter.squares.end(), 0.0);
  const double common = (rounding_level(size) + scatter.rounding / 5) * spectrum.values[0];
  spectrum.leakage = 0;
  for (Index i = 0; i < spectrum.vectors.rows(); ++i) {
    const double *v = spectrum.vectors.row(i), value = spectrum.values[i];
    double q = 0;
    for (Index j = 0; j < size; ++j) q += v[j] * v[j] * scatter.squares[j];
    const double packing = 2 * epsilon_of(tiles) * std::sqrt(value * q);
    spectrum.errors[i] += common + packing + scatter.rounding * (value + 2 * q);
    spectrum.residuals[i] += common + packing + scatter.rounding * std::sqrt(q * trace);
    spectrum.leakage += leakage(spectrum, i, spectrum.residuals[i]);
  }
  for (Index i = 0; i < size; ++i) {
    spectrum.tail_squares += dot(scatter.products.row(i), scatter.products.row(i), size);
  }
  const Index kept = std::min(spectrum.kept, count_of(spectrum.values));
  spectrum.tail_squares -= dot(spectrum.values.data(), spectrum.values.data(), kept);
  // Where that cancels, the left-over variance is taken to be even.
  if (spectrum.tail_squares < 1e-13 * spectrum.values[0] * spectrum.values[0])
    spectrum.tail_squares = 0;
  spectrum.total_error = scatter.rounding * trace;
  // A stream's rows are gone, so no better route can follow.
  if (problem.data.profile.remains != Remains::entries) polish_values(problem, scatter, spectrum);
  return spectrum;
}

Scatter gram_matrix(CentredTable& data, Precision tiles) {
  const PassScope pass;
  return data.passes.gram(data.map(), tiles);
}

// A truncated factor falls short of the scatter by a positive semidefinite matrix. By Weyl's
// inequality each value is then short by at most that matrix's norm, which its trace also bounds.
void charge_truncation(Spectrum& spectrum, double total, double loss) {
  const Index known = count_of(spectrum.values);
  const double held = std::accumulate(spectrum.values.begin(), spectrum.values.end(), 0.0);
  const double trace = std::max(0.0, total - held);
  spectrum.errors = spectrum.residuals =
      Values(spectrum.vectors.rows(), std::min(trace, loss * loss));
  *spectrum.leftover += trace;
  spectrum.stopped_short |= spectrum.kept > known;
}

Spectrum by_svd(const PcaProblem& problem, Side side) {
  CentredTable& data = problem.data;
  const PassScope pass;
  const Factor factor = data.passes.factor(data.map(), side);
  DenseSvd svd = thin_svd(factor.table, Vectors::right);
  for (double& value : svd.s) value *= value;
  const Index known = count_of(svd.s);
  svd.vh.resize(std::min(known, vectors_needed(problem, svd.s)), svd.vh.cols());
  Spectrum spectrum = spectrum_of(problem, std::move(svd.s), std::move(svd.vh));
  spectrum.leftover = 0;
  for (Index i = count_of(spectrum.values) - 1; i >= spectrum.kept; --i) {
    *spectrum.leftover += spectrum.values[i];
    spectrum.tail_squares += spectrum.values[i] * spectrum.values[i];
  }
  if (factor.loss > 0) charge_truncation(spectrum, data.total, factor.loss);
  if (!problem.count.fixed()) spectrum.kept = std::min(spectrum.kept, known);
  return spectrum;
}

}  // namespace

Spectrum solve(const PcaProblem& problem, const Route& route) {
  CentredTable& data = problem.data;
  if (data.rank_bound == 0 || problem.count.fixed() == 0) return spectrum_of(problem, {}, {});
  switch (route.solver) {
    case PcaSolver::covariance_eigh:
      return by_squaring(problem, data.take_scatter(), data.scatter_tiles());
    case PcaSolver::gram: {
      // The working unit of float32 data may be beyond float32.
      const Precision tiles =
          std::abs(std::log2(data.unit)) < 100 ? route.tiles : Precision::float64;
      return by_squaring(problem, gram_matrix(data, tiles), tiles);
    }
    case PcaSolver::full:
      return by_svd(problem, route.side);
    default:
      return by_iteration(problem, route);
  }
}

}  // namespace rankfold
