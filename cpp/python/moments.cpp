// Summaries of a table: moments, and the scatter by class.
#include "operators/class_scatter.hpp"
#include "operators/running_moments.hpp"
#include "records.hpp"

namespace rankfold::python {
namespace {

Values values_from(py::handle array) {
  if (array.is_none()) return {};
  const Index rows = as_array(array).ndim() == 2 ? as_array(array).shape(0) : 1;
  Values values(as_array(array).size());
  if (!values.empty()) copy_from(array, row_major(values.data(), rows, count_of(values) / rows));
  return values;
}

py::object bound_merge_moments(py::handle first, py::handle second) {
  RunningMoments sum = moments_from(first);
  const RunningMoments other = moments_from(second);
  run_released(double(sum.scatter.size()), [&] { merge_moments(sum, other); });
  return record_of(std::move(sum));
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

RunningMoments moments_from(py::handle record) {
  RunningMoments moments;
  moments.weight = record.attr(RANKFOLD_NAME("weight")).cast<double>();
  moments.rows = record.attr(RANKFOLD_NAME("rows")).cast<Index>();
  moments.single = record.attr(RANKFOLD_NAME("single")).cast<bool>();
  moments.rounding = record.attr(RANKFOLD_NAME("rounding")).cast<double>();
  moments.shift = values_from(record.attr(RANKFOLD_NAME("shift")));
  moments.factor = values_from(record.attr(RANKFOLD_NAME("factor")));
  moments.residue = values_from(record.attr(RANKFOLD_NAME("residue")));
  moments.squares = values_from(record.attr(RANKFOLD_NAME("squares")));
  moments.scatter = values_from(record.attr(RANKFOLD_NAME("scatter")));
  require_consistent(moments);
  return moments;
}

py::object record_of(RunningMoments moments) {
  const Index d = count_of(moments.shift);
  RecordWriter fields(RANKFOLD_NAME("Moments"));
  RANKFOLD_SET(fields, weight, moments.weight);
  RANKFOLD_SET(fields, rows, moments.rows);
  RANKFOLD_SET(fields, single, moments.single);
  RANKFOLD_SET(fields, rounding, moments.rounding);
  RANKFOLD_SET(fields, shift, move_to_array(std::move(moments.shift)));
  RANKFOLD_SET(fields, factor, move_to_array(std::move(moments.factor)));
  RANKFOLD_SET(fields, residue, move_to_array(std::move(moments.residue)));
  RANKFOLD_SET(fields, squares, move_to_array(std::move(moments.squares)));
  RANKFOLD_SET(fields, scatter,
               moments.scatter.empty() ? py::object(py::none())
                                       : move_to_array(std::move(moments.scatter), d, d));
  return fields.finish();
}

void bind_moments(py::module_& module) {
  module.def("merge_moments", bound_merge_moments);
  module.def("class_scatter", bound_class_scatter);
}

}  // namespace rankfold::python
