// Passes that summarise a table.
#include "bridge.hpp"
#include "operators/class_scatter.hpp"
#include "operators/running_moments.hpp"

namespace rankfold::python {
namespace {

std::vector<double> copy_of(py::handle array) {
  if (array.is_none()) return {};
  // Arrays that came over a network need not be aligned.
  const py::object aligned =
      try_view<const double>(array) ? py::object(as_array(array)) : array.attr("copy")();
  const View<const double> view = view_of<const double>(aligned);
  std::vector<double> values(view.rows * view.cols);
  copy(view, row_major(values.data(), view.rows, view.cols));
  return values;
}

py::tuple tuple_of(RunningMoments moments) {
  const Index d = Index(moments.shift.size());
  py::object scatter = py::none();
  if (!moments.scatter.empty()) scatter = move_to_array(std::move(moments.scatter), d, d);
  return py::make_tuple(moments.weight, moments.rows, moments.single, moments.rounding,
                        copy_to_array<double>(moments.shift), copy_to_array<double>(moments.factor),
                        copy_to_array<double>(moments.residue),
                        copy_to_array<double>(moments.squares), scatter);
}

py::tuple bound_moments(py::handle x, py::handle weights, bool with_scatter) {
  const Table table = table_of(x);
  const double* frequencies =
      weights.is_none() ? nullptr : vector_of<double>(weights, table.rows());
  const double flops = double(table.rows()) * double(table.cols()) * double(table.cols() + 16);
  return tuple_of(
      run_released(flops, [&] { return running_moments(table, frequencies, with_scatter); }));
}

py::tuple bound_merge_moments(const py::tuple& first, const py::tuple& second) {
  RunningMoments sum = moments_of(first);
  const RunningMoments other = moments_of(second);
  run_released(double(sum.scatter.size()), [&] { merge_moments(sum, other); });
  return tuple_of(std::move(sum));
}

py::tuple bound_class_scatter(py::handle x, py::handle labels, py::handle shifts,
                              py::handle factors, py::handle weights) {
  const Table table = table_of(x);
  const Matrix centres(view_of<const double>(shifts));
  const Index* classes = vector_of<Index>(labels, table.rows());
  const bool in_range = std::all_of(classes, classes + table.rows(),
                                    [&](Index c) { return c >= 0 && c < centres.rows(); });
  if (!in_range || centres.cols() != table.cols()) throw py::value_error("The classes do not fit.");
  const double* gains = vector_of<double>(factors, table.cols());
  const double* class_weights = vector_of<double>(weights, centres.rows());
  const ClassScatter found = run_released(
      HUGE_VAL, [&] { return class_scatter(table, classes, centres, gains, class_weights); });
  return py::make_tuple(copy_to_array(found.sums), copy_to_array(found.products));
}

}  // namespace

RunningMoments moments_of(const py::tuple& fields) {
  RunningMoments moments{fields[0].cast<double>(), fields[1].cast<Index>(), fields[2].cast<bool>(),
                         fields[3].cast<double>(), copy_of(fields[4]),      copy_of(fields[5]),
                         copy_of(fields[6]),       copy_of(fields[7]),      copy_of(fields[8])};
  require_consistent(moments);
  return moments;
}

void bind_moments(py::module_& module) {
  module.def("moments", bound_moments);
  module.def("merge_moments", bound_merge_moments);
  module.def("class_scatter", bound_class_scatter);
}

}  // namespace rankfold::python
