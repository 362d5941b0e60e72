#include "solvers/matrices/refinement.hpp"

#include <numeric>

#include "dense/exact_residual.hpp"
#include "runtime/team.hpp"

namespace rankfold {
namespace {

constexpr int kMostSteps = 40;

const double* row_or_null(ConstSpan rows, Index i) { return rows.rows > 0 ? rows.row(i) : nullptr; }

// The entry of y that is hardest to get right, leaving out those that may well be zero.
double smallest_entry(const double* y, Index count) {
  const auto [least, most] = std::minmax_element(
      y, y + count, [](double p, double q) { return std::abs(p) < std::abs(q); });
  return std::max(std::abs(*least), 1e-8 * std::abs(*most));
}

}  // namespace

Values refine(const Table& a, const NormalSolver& solver, const AugmentedSystem& system) {
  const Index k = system.y.rows, n = a.cols();
  const double condition = solver.largest / solver.smallest;
  const bool can_converge = kEpsilon * condition < 0.25;
  const double gain = rounding_level(a.rows()) * condition;
  const Matrix low(k, n), g = Matrix::uninitialised(k, n), last_step(k, n);
  Values squares(k), last_error(k, HUGE_VAL);

  // Returns whether another pass is needed. `error` is the distance of r from its exact value.
  const auto step = [&](Index i, double residual_squares) {
    double* y = system.y.row(i);
    const double error = solver.correct(g.row(i));
    const auto add = [&](const double* change, double sign) {
      for (Index j = 0; j < n; ++j) add_exactly(y[j], low(i, j), sign * change[j]);
    };
    if (!(error < last_error[i])) {
      add(last_step.row(i), -1);
      return false;
    }
    squares[i] = residual_squares;
    if (!can_converge) return false;
    if (system.r.rows > 0 && error <= kEpsilon / 4 * std::sqrt(residual_squares)) return false;
    add(g.row(i), 1);
    std::copy_n(g.row(i), n, last_step.row(i));
    squares[i] = std::max(0.0, residual_squares - error * error);
    const bool stalled = error > 0.9 * std::exchange(last_error[i], error);
    const bool exact = gain * error / solver.smallest <= kEpsilon / 4 * smallest_entry(y, n) &&
                       (error * error <= 1e-3 * residual_squares || error <= 1e3 * kEpsilon);
    return !stalled && (system.r.rows > 0 || !exact);
  };

  std::vector<Index> open(k);
  std::iota(open.begin(), open.end(), 0);
  std::vector<Residual> jobs;
  for (int pass = 0; pass < kMostSteps && !open.empty(); ++pass) {
    jobs.clear();
    for (const Index i : open) {
      jobs.push_back({system.y.row(i), low.row(i), row_or_null(system.b, i),
                      row_or_null(system.c, i), system.r.rows > 0 ? system.r.row(i) : nullptr,
                      g.row(i), 0});
    }
    exact_residuals(a, jobs);
    Team(count_of(open), 20 * double(n * n) * double(open.size())).run([&](Index p, int) {
      if (!step(open[p], jobs[p].squares)) open[p] = -1;
    });
    open.erase(std::remove(open.begin(), open.end(), -1), open.end());
  }
  return squares;
}

}  // namespace rankfold
