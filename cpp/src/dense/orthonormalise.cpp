#include "dense/orthonormalise.hpp"

#include <cmath>
#include <stdexcept>

#include "dense/products.hpp"
#include "dense/scatter.hpp"
#include "runtime/team.hpp"

namespace rankfold {
namespace {

constexpr Index kBlockRows = 32;
constexpr int kMostRounds = 100;

bool is_resolved(double kept, double squares) {
  return kept > 1e-6 * squares && kept > kEpsilon * kEpsilon;
}

[[noreturn]] void fail() {
  throw std::runtime_error("Orthonormalisation failed; the vectors are not finite.");
}

// Cholesky's factorisation of the rows' Gram matrix, as the map that orthonormalises them.
// kept[i] is the part of row i's squared length that lies outside the rows before it. Where that
// is lost in the Gram matrix's rounding, the row is only reduced, and later rows do not use it.
Matrix orthonormalising_map(const Matrix& gram, Values& kept) {
  const Index count = gram.rows();
  Matrix map = Matrix::identity(count);
  const Matrix lower(count, count);
  for (Index i = 0; i < count; ++i) {
    kept[i] = gram(i, i);
    for (Index j = 0; j < i; ++j) {
      if (lower(j, j) == 0) continue;
      double overlap = gram(i, j);
      if (j >= kBlockRows) {
        overlap -= dot(lower.row(i), lower.row(j), j);
      } else {
        for (Index p = 0; p < j; ++p) overlap -= lower(i, p) * lower(j, p);
      }
      lower(i, j) = overlap /= lower(j, j);
      kept[i] -= overlap * overlap;
      for (Index p = 0; p <= j; ++p) map(i, p) -= overlap * map(j, p);
    }
    if (is_resolved(kept[i], gram(i, i))) {
      lower(i, i) = std::sqrt(kept[i]);
      scale(map.row(i), i + 1, 1 / lower(i, i));
    }
  }
  return map;
}

// A round is exact to rounding if it shortens no row by much; otherwise another follows.
void orthonormalise_block(ConstSpan basis, Span block, Random& random) {
  const Matrix overlaps = Matrix::uninitialised(block.rows, basis.rows);
  const Matrix gram = Matrix::uninitialised(block.rows, block.rows);
  Values kept(block.rows), remaining(block.rows, 1.0);
  for (int round = 0; round < kMostRounds; ++round) {
    checkpoint();
    for (Index i = 0; i < block.rows; ++i) {
      const double length = normalise(block.row(i), block.cols);
      if (round > 0) remaining[i] *= length;
      if (length == 0 || remaining[i] < kEpsilon) {
        random.fill(block.row_range(i, 1));
        normalise(block.row(i), block.cols);
        remaining[i] = 1;
      }
    }
    if (basis.rows > 0) {
      dot_rows(block, basis, overlaps);
      multiply(overlaps, basis, block, Update::subtract);
    }
    dot_rows(block, block, gram);
    const Matrix map = orthonormalising_map(gram, kept);
    premultiply(map, block);
    if (*std::min_element(kept.begin(), kept.end()) > 0.5) return;
    for (Index i = 0; i < block.rows; ++i) remaining[i] /= map(i, i);
  }
  fail();
}

}  // namespace

double normalise(double* row, Index count) {
  const double squares = dot(row, row, count);
  const double length = squares < 1e-290 ? 0 : std::sqrt(squares);
  scale(row, count, length == 0 ? 0 : 1 / length);
  return length;
}

void orthonormalise_columns(Span columns, Random& random) {
  const Table table{ConstSpan(columns)};
  Values kept(columns.cols);
  for (int round = 0; round < kMostRounds; ++round) {
    const Matrix gram = scatter(table, Precision::float64).products;
    multiply_rows(table, orthonormalising_map(gram, kept).span().transposed(), columns);
    bool exact = true;
    for (Index j = 0; j < columns.cols; ++j) {
      const bool resolved = is_resolved(kept[j], gram(j, j));
      if (!resolved) random.fill(columns.col_range(j, 1));
      exact &= resolved && kept[j] > 0.5 * gram(j, j);
    }
    if (exact) return;
  }
  fail();
}

void orthonormalise(Span rows, Index first, Random& random) {
  for (; first < rows.rows; first += kBlockRows) {
    orthonormalise_block(rows.row_range(0, first),
                         rows.row_range(first, std::min(kBlockRows, rows.rows - first)), random);
  }
}

}  // namespace rankfold
