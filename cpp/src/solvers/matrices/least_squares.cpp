#include "solvers/matrices/least_squares.hpp"

#include "dense/magnitudes.hpp"
#include "dense/orthonormalise.hpp"
#include "dense/products.hpp"
#include "dense/reductions/triangular_factor.hpp"
#include "dense/svd.hpp"
#include "solvers/conventions.hpp"
#include "solvers/matrices/refinement.hpp"

namespace rankfold {
namespace {

// The solution for the matrix with column j times factors[j], and right-hand sides of norm about 1.
struct ScaledSolution {
  Matrix y;
  Values residuals;
  Index rank;
  Values factors;
};

// g = (R'R)^-1 g. Returns the norm of R^-T g.
double solve_normal(const Matrix& r, double* g) {
  const Index n = r.rows();
  double squares = 0;
  for (Index i = 0; i < n; ++i) {
    const double entry = g[i] /= r(i, i);
    squares += entry * entry;
    for (Index j = i + 1; j < n; ++j) g[j] -= entry * r(i, j);
  }
  for (Index i = n - 1; i >= 0; --i) {
    g[i] = (g[i] - dot(r.row(i) + i + 1, g + i + 1, n - i - 1)) / r(i, i);
  }
  return std::sqrt(squares);
}

// `tall` is A or, for an under-determined system, A'. r is its triangular factor, with values s.
ScaledSolution of_full_rank(const Table& tall, bool transposed, const Matrix& r, const Values& s,
                            const Matrix& b) {
  const auto correct = [&](double* g) { return solve_normal(r, g); };
  const NormalSolver solver{correct, s.front(), s.back()};
  Matrix y(b.rows(), tall.cols());
  if (!transposed) {
    Values residuals = refine(tall, solver, {b, {}, y, {}});
    return {std::move(y), std::move(residuals), tall.cols(), {}};
  }
  Matrix shortest = Matrix::uninitialised(b.rows(), tall.rows());
  refine(tall, solver, {{}, b, y, shortest});
  return {std::move(shortest), Values(b.rows()), tall.cols(), {}};
}

void scale_columns(Span rows, const Values& factors) {
  for (Index i = 0; i < rows.rows; ++i) {
    for (Index j = 0; j < rows.cols; ++j) rows(i, j) *= factors[j];
  }
}

// The rows of `steps` are changes of y, where x = y * factors. This takes from each its part in the
// null space, as x measures it. The rows of `row_space` span the rest, in the coordinates of y.
Matrix shortest_equivalents(const Matrix& steps, Matrix row_space, const Values& factors) {
  double least = HUGE_VAL;
  for (const double factor : factors) least = factor > 0 ? std::min(least, factor) : least;
  Values to_x = factors, to_y = factors;
  for (double& factor : to_x) factor /= least;
  for (double& factor : to_y) factor = factor > 0 ? least / factor : 0;
  scale_columns(row_space, to_y);
  Random random;
  orthonormalise(row_space, 0, random);
  Matrix result(steps.span());
  scale_columns(result, to_x);
  const Matrix overlaps = Matrix::uninitialised(steps.rows(), steps.rows());
  dot_rows(result, row_space, overlaps);
  multiply(overlaps, row_space, result);
  scale_columns(result, to_y);
  return result;
}

// The residuals are exact for A times `factors`, which are powers of two. The rank is judged on
// that times `trims`.
ScaledSolution of_any_rank(const Table& a, Values factors, const Values& trims, double rtol,
                           const Matrix& b) {
  const Index n = a.cols(), k = b.rows();
  Values judged = factors, inverse_trims = trims;
  for (Index j = 0; j < n; ++j) judged[j] *= trims[j], inverse_trims[j] = 1 / trims[j];
  const DenseSvd svd = thin_svd(ScaledTable(a, judged).table());
  const Index rank = rank_of(svd.s.data(), count_of(svd.s), rtol);
  ScaledSolution result{Matrix(k, n), Values(k), rank, factors};
  for (Index i = 0; i < k; ++i) result.residuals[i] = dot(b.row(i), b.row(i), b.cols());
  if (rank == 0) return result;

  // Row p of `steps` moves the fit by left vector p.
  const Matrix steps(svd.vh.row_range(0, rank));
  scale_columns(steps, trims);
  for (Index p = 0; p < rank; ++p) scale(steps.row(p), n, 1 / svd.s[p]);
  const ScaledTable exact(a, factors);
  const auto refine_along = [&](const Matrix& moves) {
    const auto correct = [&](double* g) {
      const Matrix misfit = Matrix::uninitialised(1, rank);
      dot_rows(row_major(g, 1, n), steps, misfit);
      multiply(misfit, moves, row_major(g, 1, n));
      return norm(misfit.row(0), rank);
    };
    return refine(exact.table(), {correct, svd.s[0], svd.s[rank - 1]}, {b, {}, result.y, {}});
  };
  const Matrix fit = product(b, svd.u.block(0, 0, a.rows(), rank));
  const bool uniform = std::equal(judged.begin() + 1, judged.end(), judged.begin());
  if (uniform || rank == n - std::count(factors.begin(), factors.end(), 0.0)) {
    multiply(fit, steps, result.y);
  } else {
    Matrix row_space(svd.vh.row_range(0, rank));
    scale_columns(row_space, inverse_trims);
    const Matrix shortest = shortest_equivalents(steps, std::move(row_space), factors);
    multiply(fit, shortest, result.y);
    refine_along(shortest);
  }
  // Where units differ by nearly 1 / eps, the shortest steps lose the fit. These restore it.
  result.residuals = refine_along(steps);
  return result;
}

// Whether refinement with the triangular factor converges, and no value is cut.
bool is_clearly_full_rank(const Values& s, Index rows, double rtol) {
  return s.back() > std::max(rtol, 100 * rounding_level(rows)) * s.front();
}

// `r` is the triangular factor of A times `unit`, if A is not wide.
ScaledSolution with_unit_columns(const Table& a, Matrix r, double unit, double rtol,
                                 const Matrix& b) {
  const Values norms = *column_norms(a);
  const double longest = *std::max_element(norms.begin(), norms.end());
  Values factors(a.cols()), trims(a.cols(), 1.0);
  for (Index j = 0; j < a.cols(); ++j) {
    if (norms[j] == 0 || norms[j] < kEpsilon * longest) continue;
    factors[j] = normalising_factor(norms[j]);
    trims[j] = std::min(1 / (norms[j] * factors[j]), 0x1p20);
  }
  if (a.rows() >= a.cols()) {
    Values gains = factors;
    for (double& gain : gains) gain /= unit;
    scale_columns(r, gains);
    const Values s = thin_svd(r, Vectors::none).s;
    if (is_clearly_full_rank(s, a.rows(), 2 * rtol)) {  // the trims are within a factor of 2
      ScaledSolution solution = of_full_rank(ScaledTable(a, factors).table(), false, r, s, b);
      solution.factors = std::move(factors);
      return solution;
    }
  }
  return of_any_rank(a, std::move(factors), trims, rtol, b);
}

}  // namespace

std::optional<LeastSquares> least_squares(const Table& a, const Table& b,
                                          std::optional<double> rcond) {
  const Index m = a.rows(), n = a.cols(), k = b.cols();
  const Table raw_tall = m < n ? a.transposed() : a;
  const std::optional<double> unit = working_unit(raw_tall);
  std::optional<Values> b_norms = column_norms(b);
  if (!unit || !b_norms) return std::nullopt;
  if (m == 0 || n == 0) {
    for (double& length : *b_norms) length *= length;
    return LeastSquares{Matrix(k, n), std::move(*b_norms), 0, {}};
  }
  Values b_units = std::move(*b_norms);
  for (double& entry : b_units) entry = normalising_factor(entry);
  const Matrix sides = ScaledTable(b, b_units).table().transposed().to_matrix();

  const ScaledTable tall(raw_tall, *unit);
  Matrix r = triangular_factor(tall.table());
  Values s = thin_svd(r, Vectors::none).s;
  // Giving the columns unit norm raises the condition number by at most sqrt(n).
  const double rtol = default_rtol(a.precision(), m, n);
  ScaledSolution scaled;
  if (is_clearly_full_rank(s, m, rcond.value_or(std::sqrt(double(n)) * rtol))) {
    scaled = of_full_rank(tall.table(), m < n, r, s, sides);
  } else if (rcond) {
    scaled = of_any_rank(a, Values(n, *unit), Values(n, 1.0), *rcond, sides);
  } else {
    scaled = with_unit_columns(a, std::move(r), *unit, rtol, sides);
  }

  scaled.factors.resize(n, *unit);
  for (Index i = 0; i < k; ++i) {
    for (Index j = 0; j < n; ++j) {
      const double factor = scaled.factors[j];
      scaled.y(i, j) =
          factor == 0 ? 0 : std::ldexp(scaled.y(i, j), std::ilogb(factor) - std::ilogb(b_units[i]));
    }
    scaled.residuals[i] = scaled.residuals[i] / b_units[i] / b_units[i];
  }
  for (double& value : s) value /= *unit;
  return LeastSquares{std::move(scaled.y), std::move(scaled.residuals), scaled.rank, std::move(s)};
}

}  // namespace rankfold
