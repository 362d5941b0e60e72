// The cost model's numbers for the eigensolvers, in the unit of operators/costs.hpp: the time of
// one float64 multiply-add in the scatter kernel.
#pragma once

#include <optional>

#include "dense/table.hpp"
#include "solvers/iterative/lanczos.hpp"

namespace rankfold::cost {

// The vectors that Lanczos builds for `count` values, on a spectrum that decays as real ones do.
inline double likely_basis(Index count, Precision accuracy) {
  constexpr double kForAnyCount = 72, kPerValue = 3.2, kShareForFloat32 = 0.7;
  return (accuracy == Precision::float32 ? kShareForFloat32 : 1) *
         (kForAnyCount + kPerValue * double(count));
}

// Tridiagonalising sweeps the matrix once per column, so memory sets its pace.
inline double tridiagonalisation(double size) {
  constexpr double kPerCube = 4.5;
  return kPerCube * size * size * size;
}

inline double square_svd(double size) {
  constexpr double kPerCube = 12;
  return kPerCube * size * size * size;
}

// Refining some pairs of a square: their products with the others, and their own eigenproblem.
inline double refinement(double count, double size) {
  constexpr double kProducts = 4;
  return kProducts * count * size * size + 2 * tridiagonalisation(count);
}

// One more vector: its product, its orthogonalisation, and its share of the Rayleigh-Ritz steps.
inline double lanczos_step(double product, double size, double basis) {
  constexpr double kPerBasisEntry = 5, kPerProjectedEntry = 12, kOverhead = 2e5;
  return product + kPerBasisEntry * size * basis + kPerProjectedEntry * basis * basis + kOverhead;
}

// The same for a symmetric matrix that has been formed.
inline double matrix_lanczos_step(double size, double basis) {
  constexpr double kPerEntry = 2.5;
  return lanczos_step(kPerEntry * size * size, size, basis);
}

// The passes that Lanczos may spend on a formed matrix before tridiagonalising it would have been
// cheaper, if it is likely to need fewer.
inline std::optional<Index> matrix_pass_budget(Index size, Index count, Precision tiles) {
  // A formed matrix is solved to rounding level, which takes more vectors than the rule does. A
  // run that fails is wasted, so it must also promise a clear gain.
  constexpr double kToRoundingLevel = 1.2, kLeastGain = 1.2;
  const double basis = kToRoundingLevel * likely_basis(count, tiles);
  const double vectors =
      tridiagonalisation(double(size)) / matrix_lanczos_step(double(size), basis);
  if (vectors <= kLeastGain * basis) return std::nullopt;
  return Index(vectors / kLanczosBlock);
}

}  // namespace rankfold::cost
