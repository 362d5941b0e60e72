#include "dense/grading.hpp"

#include <numeric>

#include "dense/products.hpp"
#include "kernels/dispatch.hpp"
#include "runtime/team.hpp"

namespace rankfold {
namespace {

// Lines that differ by less than this factor cost a value fewer than three digits in any order.
constexpr double kGraded = 1e3;
// Values above this share of the largest already have about twelve digits.
constexpr double kSmallValue = 1e-3;
// Below this share of the largest, squares underflow and a value is left as it is.
constexpr double kTiniestValue = 1e-130;
// Each halving of the logarithm's range gains a bit; the first nine find the exponent.
constexpr int kHalvings = 9 + 52;

std::vector<Index> ascending(const Values& sizes) {
  if (!is_graded(sizes)) return {};
  std::vector<Index> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index i, Index j) { return sizes[i] < sizes[j]; });
  return order;
}

// The order of all `count` parts of entries that are in the given order.
std::vector<Index> order_of_parts(const std::vector<Index>& order, Index count) {
  const Index parts = order.empty() ? 1 : count / count_of(order);
  std::vector<Index> places(count);
  for (Index j = 0; j < count; ++j) {
    places[j] = order.empty() ? j : order[j / parts] * parts + j % parts;
  }
  return places;
}

}  // namespace

bool is_graded(const Values& lengths) {
  double least = HUGE_VAL, most = 0;
  for (const double length : lengths) {
    if (length > 0) least = std::min(least, length), most = std::max(most, length);
  }
  return most > kGraded * least;
}

Grading grading_of(const Matrix& a, Index parts) {
  Values of_rows(a.rows()), of_parts(a.cols()), of_cols(a.cols() / parts);
  for (Index i = 0; i < a.rows(); ++i) {
    const double* row = a.row(i);
    for (Index j = 0; j < a.cols(); ++j) of_parts[j] += std::abs(row[j]);
    of_rows[i] = std::sqrt(dot(row, row, a.cols()));
  }
  for (Index j = 0; j < a.cols(); ++j) of_cols[j / parts] += of_parts[j];
  return {ascending(of_rows), ascending(of_cols)};
}

Matrix sorted(const Matrix& a, const Grading& grading) {
  const std::vector<Index> cols = order_of_parts(grading.cols, a.cols());
  Matrix result = Matrix::uninitialised(a.rows(), a.cols());
  for_each_row(a.rows(), a.cols(), [&](Index i) {
    const double* row = a.row(grading.rows.empty() ? i : grading.rows[i]);
    for (Index j = 0; j < a.cols(); ++j) result(i, j) = row[cols[j]];
  });
  return result;
}

void unsort(const Matrix& vectors, const std::vector<Index>& order) {
  if (order.empty()) return;
  const std::vector<Index> places = order_of_parts(order, vectors.cols());
  sweep_by_rows(vectors.rows(), vectors.cols(), [&](Range rows) {
    Values entries(places.size());
    for (Index i = rows.first; i < rows.end(); ++i) {
      for (Index j = 0; j < vectors.cols(); ++j) entries[places[j]] = vectors(i, j);
      std::copy(entries.begin(), entries.end(), vectors.row(i));
    }
  });
}

// The values and their negatives are the eigenvalues of the tridiagonal matrix with a zero diagonal
// and the bidiagonal's entries as couplings. Its Sturm counts have small relative errors (Demmel
// and Kahan), so bisection finds every value to full precision.
void refine_small_values(const Bidiagonal& b, Values& values) {
  constexpr int kShifts = kernels::kSturmShifts;
  const Index n = count_of(values);
  const double largest = values[0], tiniest = kTiniestValue * largest;
  const Index first = std::count_if(values.begin(), values.end(),
                                    [&](double value) { return value >= kSmallValue * largest; });
  if (first == n) return;
  const Values zeros(2 * n);
  Values squares(2 * n);
  for (Index i = 1; i < 2 * n; ++i) {
    const double coupling = (i % 2 ? b.diagonal[i / 2] : b.above[i / 2 - 1]) / largest;
    squares[i] = std::max(coupling * coupling, std::numeric_limits<double>::min());
  }
  const Team team(divide_up(n - first, kShifts), 120.0 * kHalvings * double(n * (n - first)));
  team.run([&](Index task, int) {
    const Index start = first + task * kShifts;
    double low[kShifts], high[kShifts], middles[kShifts], below[kShifts];
    std::fill_n(low, kShifts, kTiniestValue);
    std::fill_n(high, kShifts, 2 * kSmallValue);
    for (int halving = 0; halving < kHalvings; ++halving) {
      for (int i = 0; i < kShifts; ++i) middles[i] = std::sqrt(low[i] * high[i]);
      kernels::active().count_below(zeros.data(), squares.data(), 2 * n, middles, below);
      for (int i = 0; i < kShifts; ++i) {
        (Index(below[i]) >= 2 * n - (start + i) ? high : low)[i] = middles[i];
      }
    }
    for (Index i = 0; i < std::min<Index>(kShifts, n - start); ++i) {
      double& value = values[start + i];
      value = low[i] > kTiniestValue ? low[i] * largest : std::min(value, tiniest);
    }
  });
  for (Index i = first; i < n; ++i) values[i] = std::min(values[i], values[i - 1]);
}

}  // namespace rankfold
