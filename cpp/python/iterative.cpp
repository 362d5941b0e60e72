// The solvers that take an array or an Operator.
#include "bridge.hpp"

namespace rankfold::python {
namespace {

// Borrows a Python Operator, and takes the GIL for each product.
class CallbackOperator final : public LinearOperator {
 public:
  explicit CallbackOperator(py::handle source) : source_(source) {
    std::tie(rows_, cols_) = source.attr("shape").cast<std::pair<Index, Index>>();
  }

  Index rows() const override { return rows_; }
  Index cols() const override { return cols_; }
  void apply(View<const double> vectors, View<double> images) override {
    call("apply", vectors, images);
  }
  void apply_transposed(View<const double> vectors, View<double> images) override {
    call("apply_transposed", vectors, images);
  }

 private:
  // The user's code gets a copy, which it may keep or change.
  void call(const char* method, View<const double> vectors, View<double> images) const {
    const py::gil_scoped_acquire gil;
    borrowed(images)[py::ellipsis()] = source_.attr(method)(borrowed(vectors).attr("copy")());
  }

  py::handle source_;
  Index rows_, cols_;
};

// Calls job(matrix) with a view or an operator, without the GIL.
template <class Job>
auto with_matrix(py::handle matrix, Job job) {
  if (!py::isinstance<py::array>(matrix)) {
    CallbackOperator op(matrix);
    return run_released(HUGE_VAL, [&] { return job(op); });
  }
  return by_precision(matrix, [&](auto entry) {
    const auto view = view_of<const decltype(entry)>(matrix);
    return run_released(HUGE_VAL, [&] { return job(view); });
  });
}

py::tuple bound_truncated_svd(py::handle a, Index k, double tol, py::handle max_iter,
                              std::uint64_t seed) {
  const TruncatedSvdOptions options{tol, optional_of<Index>(max_iter), seed};
  TruncatedSvd found =
      with_matrix(a, [&](auto& matrix) { return truncated_svd(matrix, k, options); });
  const Index m = Index(found.u.size()) / k, n = Index(found.vh.size()) / k;
  return py::make_tuple(move_to_array(std::move(found.u), m, k), copy_to_array<double>(found.s),
                        move_to_array(std::move(found.vh), k, n),
                        copy_to_array<double>(found.residuals), found.converged);
}

py::tuple bound_power_iteration(py::handle a, Index k, py::handle x0, double tol, Index max_iter,
                                std::uint64_t seed) {
  const Index n = a.attr("shape")[py::int_(0)].cast<Index>();
  const PowerOptions options{tol, max_iter, x0.is_none() ? nullptr : vector_of<double>(x0, n),
                             seed};
  PowerResult found =
      with_matrix(a, [&](auto& matrix) { return power_iteration(matrix, k, options); });
  return py::make_tuple(copy_to_array<double>(found.values),
                        move_to_array(std::move(found.vectors), k, n),
                        copy_to_array<double>(found.residuals),
                        copy_to_array<Index>(found.iterations), found.converged);
}

}  // namespace

void bind_iterative(py::module_& module) {
  module.def("truncated_svd", bound_truncated_svd);
  module.def("power_iteration", bound_power_iteration);
}

}  // namespace rankfold::python
