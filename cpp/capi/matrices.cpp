#include <algorithm>

#include "boundary.hpp"

using namespace rankfold;
using namespace rankfold::capi;

namespace {

std::optional<double> cut_off(double value) {
  return value < 0 ? std::nullopt : std::optional(value);
}

template <class T>
View<T> output(const rankfold_matrix& matrix, Index rows, Index cols) {
  require(matrix.rows == rows && matrix.cols == cols, "An output has the wrong shape.");
  return view_as<T>(matrix);
}

template <class T>
void write_rows(const std::vector<double>& source, View<T> target) {
  for (Index i = 0; i < target.rows; ++i) {
    for (Index j = 0; j < target.cols; ++j) target(i, j) = T(source[i * target.cols + j]);
  }
}

void write_if_wanted(const std::vector<double>& source, double* target) {
  if (target) std::copy(source.begin(), source.end(), target);
}

}  // namespace

rankfold_status rankfold_svd(rankfold_matrix a, const rankfold_matrix* u, double* s,
                             const rankfold_matrix* vh) {
  return with_input(a, [&](auto input, auto entry) {
    using T = decltype(entry);
    const auto factor = [](const rankfold_matrix* m) {
      return m ? Stack<T>(view_as<T>(*m)) : Stack<T>();
    };
    std::vector<T> values(std::min(a.rows, a.cols));
    svd(input, factor(u), values.data(), factor(vh));
    std::copy(values.begin(), values.end(), given(s));
  });
}

rankfold_status rankfold_pinv(rankfold_matrix a, double rtol, rankfold_matrix inverse) {
  return with_input(a, [&](auto input, auto entry) {
    pinv(input, view_as<decltype(entry)>(inverse), {cut_off(rtol)});
  });
}

rankfold_status rankfold_lstsq(rankfold_matrix a, rankfold_matrix b, double rcond,
                               rankfold_matrix x, ptrdiff_t* rank) {
  return with_input(a, [&](auto input, auto entry) {
    using T = decltype(entry);
    lstsq(input, view_as<const T>(b), view_as<T>(x), {cut_off(rcond)}, {nullptr, rank, nullptr});
  });
}

rankfold_status rankfold_truncated_svd(rankfold_matrix a, ptrdiff_t k,
                                       const rankfold_iteration_options* options, rankfold_matrix u,
                                       double* s, rankfold_matrix vh, double* residuals) {
  return with_input(a, [&](auto input, auto entry) {
    using T = decltype(entry);
    const rankfold_iteration_options from = options_or(options, RANKFOLD_ITERATION_DEFAULTS);
    const View<T> left = output<T>(u, a.rows, k), right = output<T>(vh, k, a.cols);
    const auto passes = from.max_iter != 0 ? std::optional(from.max_iter) : std::nullopt;
    const TruncatedSvd found = truncated_svd(input, k, {from.tol, passes, from.seed});
    write_if_wanted(found.s, given(s));
    write_rows(found.u, left);
    write_rows(found.vh, right);
    write_if_wanted(found.residuals, residuals);
    return found.converged;
  });
}

rankfold_status rankfold_power_iteration(rankfold_matrix a, ptrdiff_t k,
                                         const rankfold_iteration_options* options, double* values,
                                         rankfold_matrix vectors, double* residuals) {
  return with_input(a, [&](auto input, auto entry) {
    const rankfold_iteration_options from = options_or(options, RANKFOLD_ITERATION_DEFAULTS);
    const auto columns = output<decltype(entry)>(vectors, a.rows, k);
    PowerOptions chosen;
    if (from.tol != 0) chosen.tol = from.tol;
    if (from.max_iter != 0) chosen.max_iter = from.max_iter;
    chosen.x0 = from.x0;
    chosen.seed = from.seed;
    const PowerResult found = power_iteration(input, k, chosen);
    write_if_wanted(found.values, given(values));
    write_rows(found.vectors, columns.transposed());
    write_if_wanted(found.residuals, residuals);
    return found.converged;
  });
}
