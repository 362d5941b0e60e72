#include "solvers/pca/planner.hpp"

#include "bridge.hpp"

namespace rankfold::python {
namespace {

// From a PcaSettings tuple.
PcaOptions options_from(const py::tuple& settings) {
  PcaOptions options;
  const py::object count = settings[0];
  if (py::isinstance<py::int_>(count)) options.n_components = count.cast<Index>();
  if (py::isinstance<py::float_>(count)) options.n_components = VarianceShare{count.cast<double>()};
  if (py::isinstance<py::str>(count)) options.n_components = MostLikely{};
  options.scale = settings[1].cast<bool>();
  options.ddof = settings[2].cast<double>();
  options.solver = solver_named(settings[3].cast<std::string_view>()).value();
  options.tol = settings[4].cast<double>();
  options.max_iter = optional_of<Index>(settings[5]);
  options.iterated_power = optional_of<Index>(settings[6]);
  options.n_oversamples = settings[7].cast<Index>();
  options.seed = settings[8].cast<std::uint64_t>();
  options.centre = settings[9].cast<bool>();
  return options;
}

// To the fields of a PcaFit tuple.
template <class T>
py::tuple fields_of(PcaModel<T> model) {
  const PcaAccuracy& accuracy = model.accuracy;
  return py::make_tuple(
      move_to_array(std::move(model.components), model.n_components, model.n_features),
      copy_to_array<T>(model.mean), copy_to_array<T>(model.scale),
      copy_to_array<T>(model.inverse_scale), copy_to_array<T>(model.mean_residue),
      copy_to_array<T>(model.whitening), copy_to_array<T>(model.explained_variance),
      copy_to_array<T>(model.explained_variance_ratio), copy_to_array<T>(model.singular_values),
      copy_to_array<double>(model.deviations), copy_to_array<double>(model.feature_deviations),
      model.total_variance, model.residual_sum_of_squares, model.noise_deviation,
      model.residual_peak, model.residual_concentration, model.weight, name_of(model.solver),
      model.iterations, accuracy.converged, copy_to_array<double>(accuracy.variance_error),
      copy_to_array<double>(accuracy.angle_error), copy_to_array<bool>(accuracy.tied),
      accuracy.subspace_unique);
}

template <class T>
py::tuple fit_as(py::handle x, py::handle weights, const PcaOptions& options) {
  const View<const T> table = view_of<const T>(x);
  const double* frequencies = weights.is_none() ? nullptr : vector_of<double>(weights, table.rows);
  const double flops = double(table.rows) * double(table.cols) * double(table.cols + 16);
  return fields_of(run_released(flops, [&] { return fit_pca(table, options, frequencies); }));
}

}  // namespace

void bind_pca(py::module_& module) {
  module.def("fit_moments", [](const py::tuple& moments, const py::tuple& settings) {
    const RunningMoments summary = moments_of(moments);
    const PcaOptions options = options_from(settings);
    const auto solve_as = [&](auto entry) {
      return fields_of(
          run_released(HUGE_VAL, [&] { return fit_moments<decltype(entry)>(summary, options); }));
    };
    return summary.single ? solve_as(float{}) : solve_as(double{});
  });
  module.def("fit_pca", [](py::handle x, py::handle weights, const py::tuple& settings) {
    const PcaOptions options = options_from(settings);
    return by_precision(x,
                        [&](auto entry) { return fit_as<decltype(entry)>(x, weights, options); });
  });
}

}  // namespace rankfold::python
