// There are three families of route:
//   squaring      forms A'A or A A', and solves that. Quickest, but it loses small values.
//   iterating     applies the square to a few vectors at a time. Best for a few of many values.
//   factorising   takes the SVD by orthogonal transformations alone. Slowest, and always accurate.
// "auto" starts with whichever the cost model finds cheapest, and ends at the latest by
// factorising.
#include "solvers/pca/route.hpp"

#include "operators/costs.hpp"
#include "runtime/machine.hpp"
#include "solvers/iterative/costs.hpp"

namespace rankfold {
namespace {

// In the order of PcaSolver.
constexpr const char* kSolverNames[] = {"auto",    "full",       "covariance_eigh", "gram",
                                        "lanczos", "randomized", "power",           "gradient"};

// A share of the variance is taken to need one component in this many.
constexpr Index kComponentsPerKeptOne = 10;

// float32 tiles resolve variances down to about a hundredth of the largest, and few spectra stay
// above that for more components than this. On small or narrow tables they save nothing.
constexpr Index kMostCountForFloat32 = 100, kLeastSizeForFloat32 = 17;
constexpr double kLeastCostForFloat32 = 1e7;

// Squaring resolves singular values down to about this share of the largest.
constexpr double kSmallestResolved = 0.01;

// Between these sizes the SVD of a nearly square table is as quick as squaring it.
constexpr Index kLeastSizeForDirectSvd = 17, kMostSizeForDirectSvd = 512;

// Iteration takes the side that is quicker to apply, unless its basis is this many times longer.
constexpr Index kMostBasisRatio = 3;

// Lanczos gets at least this many times the vectors that it is likely to need, before it gives way.
constexpr double kLeastPatience = 1.5;

// A square of up to this size always fits. A larger one, with the eigensolver's copy of it, may
// take this share of the memory before iteration is preferred at any cost.
constexpr Index kSizeThatAlwaysFits = 4096;
constexpr double kMostMemoryForSquares = 0.5;

// Arrays with one entry per feature that a fit holds: its moments, its map and its model's.
constexpr double kArraysPerFeature = 12;

double square_bytes(Index size) { return 2 * sizeof(double) * double(size) * double(size); }

double cost_per_vector(const TableProfile& table, Side side) {
  return table.costs(side).of_vectors(kLanczosBlock) / kLanczosBlock;
}

}  // namespace

const char* name_of(PcaSolver solver) { return kSolverNames[int(solver)]; }

std::optional<PcaSolver> solver_named(std::string_view name) {
  const auto found = std::find(std::begin(kSolverNames), std::end(kSolverNames), name);
  if (found == std::end(kSolverNames)) return std::nullopt;
  return PcaSolver(found - kSolverNames);
}

RoutePlan::RoutePlan(const TableProfile& table, PcaSolver asked, const ComponentCount& count)
    : table_(table), asked_(asked), fixed_count_(count.fixed()) {
  const Index size = table.size(table.short_side());
  likely_count_ =
      fixed_count_.value_or(count.needs_whole_spectrum() ? size : size / kComponentsPerKeptOne);
}

Route RoutePlan::first() const {
  if (table_.remains == Remains::scatter) return squaring(Side::features);
  if (table_.remains == Remains::factor) return {PcaSolver::full, Side::features};
  switch (asked_) {
    case PcaSolver::automatic:
      return cheapest();
    case PcaSolver::full:
      return factorising();
    case PcaSolver::covariance_eigh:
      return squaring(Side::features);
    case PcaSolver::gram:
      return squaring(Side::samples);
    default:
      return iterating(asked_);
  }
}

std::optional<Route> RoutePlan::after(const Route& failed) {
  if (failed.tiles == Precision::float32) return Route{failed.solver, failed.side};
  if (table_.remains != Remains::entries || asked_ != PcaSolver::automatic ||
      failed.solver == PcaSolver::full) {
    return std::nullopt;
  }
  if (failed.solver == PcaSolver::lanczos) {
    has_iterated_ = true;
    if (!failed.pass_budget) return std::nullopt;
    return has_squared_ ? factorising() : squaring(table_.short_side());
  }
  has_squared_ = true;
  if (has_iterated_) return factorising();
  const Index size = table_.size(table_.short_side());
  return lanczos_within(cost::triangular_factor(table_.entries(), size) +
                        cost::square_svd(double(size)))
      .value_or(factorising());
}

Route RoutePlan::squaring(Side side) const {
  const Index size = table_.size(side);
  const bool narrow = table_.has_float32_tiles && size >= kLeastSizeForFloat32 &&
                      likely_count_ <= std::min(size / 2, kMostCountForFloat32) &&
                      table_.costs(side).square > kLeastCostForFloat32;
  return {side == Side::samples ? PcaSolver::gram : PcaSolver::covariance_eigh, side,
          narrow ? Precision::float32 : Precision::float64};
}

Route RoutePlan::iterating(PcaSolver solver) const {
  const Side shorter = table_.short_side(), longer = opposite(shorter);
  const bool longer_is_better =
      cost_per_vector(table_, longer) < cost_per_vector(table_, shorter) &&
      table_.size(longer) <= kMostBasisRatio * table_.size(shorter);
  return {solver, longer_is_better ? longer : shorter};
}

// Even for pure noise, singular value k of a table with long side m is only about (m - k) / 4m of
// the first. So a nearly square table always ends in values that squaring cannot resolve. On a
// small one, squaring would save no time either.
bool RoutePlan::squaring_is_futile() const {
  const auto [short_side, long_side] = std::minmax({table_.rows, table_.cols});
  const double smallest_expected = double(long_side - likely_count_) / double(4 * long_side);
  const bool nearly_square = 2 * long_side <= 3 * short_side + 32;
  return smallest_expected < kSmallestResolved ||
         (nearly_square && short_side >= kLeastSizeForDirectSvd &&
          short_side <= kMostSizeForDirectSvd && 2 * likely_count_ >= short_side);
}

std::optional<Route> RoutePlan::lanczos_within(double direct_cost) const {
  const double size = double(table_.size(table_.short_side()));
  const double basis = cost::likely_basis(likely_count_, table_.precision);
  Route route = iterating(PcaSolver::lanczos);
  const double step = cost::lanczos_step(cost_per_vector(table_, route.side), size, basis);
  if (basis > size / 2 || basis * step > direct_cost) return std::nullopt;
  route.pass_budget = Index(std::max(direct_cost / step, kLeastPatience * basis) / kLanczosBlock);
  return route;
}

Route RoutePlan::cheapest() const {
  if (squaring_is_futile()) return factorising();
  const Route direct = squaring(table_.short_side());
  const Index size = table_.size(direct.side);
  if (size > kSizeThatAlwaysFits &&
      square_bytes(size) > kMostMemoryForSquares * memory_limit_bytes()) {
    return iterating(PcaSolver::lanczos);
  }
  double solving = cost::tridiagonalisation(double(size));
  if (fixed_count_) {
    const double basis = cost::likely_basis(likely_count_, table_.precision);
    solving = std::min(solving, basis * cost::matrix_lanczos_step(double(size), basis));
  }
  const double forming =
      table_.costs(direct.side).square / (direct.tiles == Precision::float32 ? 2 : 1);
  return lanczos_within(forming + solving).value_or(direct);
}

double RoutePlan::bytes(const Route& route) const {
  const Index size = table_.size(route.side), count = fixed_count_.value_or(1);
  const double vectors = sizeof(double) * double(std::min(count, size)) * double(size);
  double solving = 0;
  if (route.solver == PcaSolver::covariance_eigh || route.solver == PcaSolver::gram) {
    solving = square_bytes(size);
  } else if (route.solver == PcaSolver::full) {
    solving = table_.remains == Remains::entries ? 2 * square_bytes(size) : 0;
  } else if (route.solver != PcaSolver::power) {
    solving = sizeof(double) * double(size) *
              std::min(double(size), cost::likely_basis(count, table_.precision));
  }
  // The solver's memory is freed before the axes are built in float64 and copied to the model.
  const double entry = sizeof(double) + (table_.precision == Precision::float32 ? 4 : 8);
  const double model = entry * double(count) * double(table_.cols);
  return vectors + std::max(solving, model) +
         kArraysPerFeature * sizeof(double) * double(table_.cols);
}

}  // namespace rankfold
