#include "solvers/matrices/shortest.hpp"

#include "dense/magnitudes.hpp"
#include "dense/orthonormalise.hpp"
#include "dense/products.hpp"

namespace rankfold {
namespace {

// The same row space in echelon form, by Gram-Schmidt on the columns, the longest in x first. What
// is left of a column that depends on earlier ones is set to exactly zero: in the units of x, that
// noise could outweigh all the short columns.
Matrix echelon_form(const Matrix& row_space, const Values& lengths, double noise) {
  const Index rank = row_space.rows(), n = row_space.cols();
  const Matrix columns(row_space.span().transposed());
  Matrix echelon(rank, n);
  Values left(n), axis(rank);
  for (Index j = 0; j < n; ++j) left[j] = norm(columns.row(j), rank);
  for (Index p = 0; p < rank; ++p) {
    Index pivot = 0;
    for (Index j = 1; j < n; ++j) {
      if (left[j] * lengths[j] > left[pivot] * lengths[pivot]) pivot = j;
    }
    if (left[pivot] == 0) break;
    for (Index i = 0; i < rank; ++i) axis[i] = columns(pivot, i) / left[pivot];
    for (Index j = 0; j < n; ++j) {
      if (left[j] == 0) continue;
      double* column = columns.row(j);
      const double part = echelon(p, j) = dot(axis.data(), column, rank);
      for (Index i = 0; i < rank; ++i) column[i] -= part * axis[i];
      const double rest = std::sqrt(dot(column, column, rank));
      left[j] = rest > noise ? rest : 0;
      if (std::abs(part) <= noise && j != pivot) echelon(p, j) = 0;
    }
  }
  return echelon;
}

}  // namespace

bool has_unequal_units(const Values& sizes) {
  const double most = *std::max_element(sizes.begin(), sizes.end());
  return std::any_of(sizes.begin(), sizes.end(),
                     [&](double size) { return size > 0 && kUnequalUnits * size < most; });
}

void scale_columns(Span rows, const Values& factors) {
  for (Index i = 0; i < rows.rows; ++i) {
    for (Index j = 0; j < rows.cols; ++j) rows(i, j) *= factors[j];
  }
}

Matrix shortest_equivalents(const Matrix& steps, Matrix row_space, const Values& factors,
                            double noise) {
  double least = HUGE_VAL;
  for (const double factor : factors) least = factor > 0 ? std::min(least, factor) : least;
  Values to_x = factors, to_y = factors;
  for (double& factor : to_x) factor /= least;
  for (double& factor : to_y) factor = factor > 0 ? least / factor : 0;
  if (has_unequal_units(factors)) {
    row_space = echelon_form(row_space, to_y, noise);
  }
  scale_columns(row_space, to_y);
  for (Index p = 0; p < row_space.rows(); ++p) {
    double* row = row_space.row(p);
    scale(row, row_space.cols(), normalising_factor(norm(row, row_space.cols())));
  }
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

}  // namespace rankfold
