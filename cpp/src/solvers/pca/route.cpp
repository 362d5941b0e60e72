#include "solvers/pca/route.hpp"

#include "runtime/machine.hpp"
#include "solvers/iterative/lanczos.hpp"

namespace rankfold {
namespace {

// In the order of PcaSolver.
constexpr const char* kSolverNames[] = {"auto",    "full",       "covariance_eigh", "gram",
                                        "lanczos", "randomized", "power",           "gradient"};

// Costs are in the float64 multiply-adds that the scatter kernel would do in the same time.

// Vectors that Lanczos builds for `count` values on a spectrum that decays as real ones do.
double likely_basis(Index count, Precision accuracy) {
  return (accuracy == Precision::float32 ? 0.7 : 1) * (72 + 3.2 * double(count));
}

double tridiagonal_cost(double size) { return 4.5 * size * size * size; }

// Per vector: the product, reorthogonalisation, and a share of the Rayleigh-Ritz steps.
double lanczos_step_cost(double product, double size, double basis) {
  return product + 5 * size * basis + 12 * basis * basis + 2e5;
}

double matrix_step_cost(double size, double basis) {
  return lanczos_step_cost(2.5 * size * size, size, basis);
}

// A share of the variance is taken to need a tenth of the components.
Index likely_count(const Table& table, const ComponentCount& count) {
  const Index size = std::min(table.rows(), table.cols());
  return count.fixed().value_or(count.needs_whole_spectrum() ? size : size / 10);
}

// float32 tiles resolve variances down to about a hundredth of the largest, which few spectra keep
// above for long. On small or narrow tables they save nothing.
Route direct_route(const Table& table, PcaSolver solver, Index count) {
  const bool of_samples =
      solver == PcaSolver::automatic ? table.rows() < table.cols() : solver == PcaSolver::gram;
  const Index size = of_samples ? table.rows() : table.cols();
  const bool worthwhile = size > 16 && count <= std::min<Index>(size / 2, 100) &&
                          double(size) * double(table.rows()) * double(table.cols()) > 2e7;
  return {of_samples ? PcaSolver::gram : PcaSolver::covariance_eigh, of_samples,
          worthwhile ? table.precision() : Precision::float64};
}

// Even for pure noise, singular value k of a table with long side m is only about (m - k) / 4m of
// the first, and squaring resolves a few thousandths. On a small, nearly square table it saves no
// time either.
bool squaring_is_futile(const Table& table, Index count) {
  const auto [short_side, long_side] = std::minmax({table.rows(), table.cols()});
  return 25 * (long_side - count) < long_side ||
         (short_side > 16 && short_side <= 512 && 2 * count >= short_side &&
          2 * long_side <= 3 * short_side + 32);
}

// The short side has the smaller basis, but a pass is quicker along the stored direction.
Route iterative_route(const Table& table, PcaSolver solver) {
  const Index preference = 3;
  return {solver, table.rows_are_contiguous() ? preference * table.rows() < table.cols()
                                              : table.rows() < preference * table.cols()};
}

// Of A'(A v), per entry. Along the stored direction nothing is packed, and memory sets the pace.
double entry_cost(const Table& table, const Route& route) {
  if (route.of_samples == table.rows_are_contiguous()) return 4.5;
  return table.precision() == Precision::float32 ? 2.6 : 3.3;
}

Route cheapest_route(const Table& table, Index count, bool count_is_fixed) {
  if (squaring_is_futile(table, count)) return {PcaSolver::full, table.rows() < table.cols()};
  const Route direct = direct_route(table, PcaSolver::automatic, count);
  const double entries = double(table.rows()) * double(table.cols());
  const double size = double(std::min(table.rows(), table.cols()));
  const double basis = likely_basis(count, table.precision());
  const double eigen_cost = count_is_fixed ? basis * matrix_step_cost(size, basis) : HUGE_VAL;
  const double direct_cost = entries * size / (direct.tiles == Precision::float32 ? 4 : 2) +
                             std::min(tridiagonal_cost(size), eigen_cost);
  Route iterative = iterative_route(table, PcaSolver::lanczos);
  const double step_cost = lanczos_step_cost(entry_cost(table, iterative) * entries, size, basis);
  if (size > 4096 && 16 * size * size > memory_limit_bytes() / 2) return iterative;
  if (basis > size / 2 || basis * step_cost > direct_cost) return direct;
  iterative.pass_budget = Index(std::max(direct_cost / step_cost, 1.5 * basis) / kLanczosBlock);
  return iterative;
}

}  // namespace

const char* name_of(PcaSolver solver) { return kSolverNames[int(solver)]; }

std::optional<PcaSolver> solver_named(std::string_view name) {
  const auto found = std::find(std::begin(kSolverNames), std::end(kSolverNames), name);
  if (found == std::end(kSolverNames)) return std::nullopt;
  return PcaSolver(found - kSolverNames);
}

Route first_route(const Table& table, const PcaOptions& options, const ComponentCount& request) {
  const Index count = likely_count(table, request);
  switch (options.solver) {
    case PcaSolver::automatic:
      return cheapest_route(table, count, request.fixed().has_value());
    case PcaSolver::full:
      return {PcaSolver::full, table.rows() < table.cols()};
    case PcaSolver::covariance_eigh:
    case PcaSolver::gram:
      return direct_route(table, options.solver, count);
    default:
      return iterative_route(table, options.solver);
  }
}

std::optional<Route> more_accurate_route(const Route& failed, const Table& table,
                                         const PcaOptions& options, const ComponentCount& request) {
  if (failed.tiles == Precision::float32) return Route{failed.solver, failed.of_samples};
  if (options.solver != PcaSolver::automatic || failed.solver == PcaSolver::full) return {};
  if (failed.solver != PcaSolver::lanczos) return Route{PcaSolver::full, failed.of_samples};
  if (!failed.pass_budget) return {};
  return direct_route(table, options.solver, likely_count(table, request));
}

std::optional<Index> matrix_pass_budget(Index size, Index count, Precision tiles) {
  const double basis = 1.2 * likely_basis(count, tiles);
  const double vectors = tridiagonal_cost(double(size)) / matrix_step_cost(double(size), basis);
  return vectors > 1.2 * basis ? std::optional(Index(vectors / kLanczosBlock)) : std::nullopt;
}

}  // namespace rankfold
