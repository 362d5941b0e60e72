#include "dense/matrix.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/team.hpp"

namespace rankfold {

Index padded_stride(Index cols, Index entry_bytes) {
  const Index line = 64 / entry_bytes, stride = round_up(cols, line);
  return stride * entry_bytes % 1024 == 0 ? stride + line : stride;
}

Matrix Matrix::uninitialised(Index rows, Index cols) {
  Matrix matrix;
  const Index stride = padded_stride(cols);
  matrix.storage_ = Buffer<double>(rows, stride);
  matrix.span_ = {matrix.storage_.data(), rows, cols, stride, 1};
  return matrix;
}

Matrix::Matrix(Index rows, Index cols) : Matrix(uninitialised(rows, cols)) {
  sweep_by_rows(rows, cols,
                [&](Range part) { std::fill_n(row(part.first), part.count * stride(), 0.0); });
}

Matrix::Matrix(ConstSpan source) : Matrix(uninitialised(source.rows, source.cols)) {
  copy(source, span_);
}

Matrix Matrix::identity(Index size) {
  Matrix matrix(size, size);
  for (Index i = 0; i < size; ++i) matrix(i, i) = 1;
  return matrix;
}

void Matrix::resize(Index new_rows, Index new_cols) {
  if (new_rows <= rows() && new_cols <= cols()) {
    span_ = block(0, 0, new_rows, new_cols);
    return;
  }
  Matrix resized(new_rows, new_cols);
  copy(block(0, 0, std::min(rows(), new_rows), std::min(cols(), new_cols)), resized);
  *this = std::move(resized);
}

void copy(ConstSpan source, Span target) {
  if (target.col_stride != 1 && target.row_stride == 1) {
    source = source.transposed();
    target = target.transposed();
  }
  if (source.col_stride == 1 && target.col_stride == 1) {
    return for_each_row(source.rows, source.cols,
                        [&](Index i) { std::copy_n(source.row(i), source.cols, target.row(i)); });
  }
  sweep_by_rows(source.rows, source.cols, [&](Range part) {
    constexpr Index kStrip = 16;  // few enough strided rows to stay in cache
    for (Index first = 0; first < source.cols; first += kStrip) {
      const Index end = std::min(first + kStrip, source.cols);
      for (Index i = part.first; i < part.end(); ++i) {
        for (Index j = first; j < end; ++j) target(i, j) = source(i, j);
      }
    }
  });
}

void add_into(Span target, ConstSpan source) {
  for (Index i = 0; i < target.rows; ++i) {
    double* row = target.row(i);
    const double* added = source.row(i);
    for (Index j = 0; j < target.cols; ++j) row[j] += added[j];
  }
}

void mirror_lower_triangle(Span square) {
  sweep_by_rows(square.rows, square.cols, [&](Range part) {
    constexpr Index kStrip = 16;
    for (Index first = part.first; first < square.rows; first += kStrip) {
      const Index end = std::min(first + kStrip, square.rows);
      for (Index i = part.first; i < std::min(end, part.end()); ++i) {
        for (Index j = std::max(first, i + 1); j < end; ++j) square(i, j) = square(j, i);
      }
    }
  });
}

void fill(Span target, double value) {
  for_each_row(target.rows, target.cols, [&](Index i) {
    for (Index j = 0; j < target.cols; ++j) target(i, j) = value;
  });
}

void scale(double* values, Index count, double factor) {
  for (Index i = 0; i < count; ++i) values[i] *= factor;
}

double largest_magnitude(ConstSpan a) {
  if (a.col_stride != 1 && a.row_stride == 1) a = a.transposed();
  if (a.rows > 1 && a.rows * a.cols > 4 * kLeastSweptEntries) {
    Values of_rows(a.rows);
    for_each_row(a.rows, a.cols,
                 [&](Index i) { of_rows[i] = largest_magnitude(a.row_range(i, 1)); });
    return *std::max_element(of_rows.begin(), of_rows.end());
  }
  double largest[4] = {};  // independent chains
  for (Index i = 0; i < a.rows; ++i) {
    Index j = 0;
    for (; j + 4 <= a.cols; j += 4) {
      for (int c = 0; c < 4; ++c) largest[c] = std::max(largest[c], std::abs(a(i, j + c)));
    }
    for (; j < a.cols; ++j) largest[0] = std::max(largest[0], std::abs(a(i, j)));
  }
  return std::max({largest[0], largest[1], largest[2], largest[3]});
}

}  // namespace rankfold
