#include "passes/stream_passes.hpp"
#include "solvers/pca/planner.hpp"
#include "tables.hpp"

namespace rankfold::python {
namespace {

PcaOptions options_from(py::handle settings) {
  PcaOptions options;
  const py::object count = settings.attr(RANKFOLD_NAME("n_components"));
  if (py::isinstance<py::int_>(count)) options.n_components = count.cast<Index>();
  if (py::isinstance<py::float_>(count)) options.n_components = VarianceShare{count.cast<double>()};
  if (py::isinstance<py::str>(count)) options.n_components = MostLikely{};
  options.scale = settings.attr(RANKFOLD_NAME("scale")).cast<bool>();
  options.pareto = settings.attr(RANKFOLD_NAME("pareto")).cast<bool>();
  if (const py::object given = settings.attr(RANKFOLD_NAME("divisors")); !given.is_none()) {
    const Index count = py::len(given);
    const double* divisors = vector_of<double>(given, count);
    options.divisors.assign(divisors, divisors + count);
  }
  options.ddof = settings.attr(RANKFOLD_NAME("ddof")).cast<double>();
  const py::object solver = settings.attr(RANKFOLD_NAME("solver"));
  options.solver = solver_named(solver.cast<std::string_view>()).value();
  options.tol = settings.attr(RANKFOLD_NAME("tol")).cast<double>();
  options.max_iter = optional_of<Index>(settings.attr(RANKFOLD_NAME("max_iter")));
  options.iterated_power = optional_of<Index>(settings.attr(RANKFOLD_NAME("iterated_power")));
  options.n_oversamples = settings.attr(RANKFOLD_NAME("n_oversamples")).cast<Index>();
  options.seed = settings.attr(RANKFOLD_NAME("seed")).cast<std::uint64_t>();
  options.centre = settings.attr(RANKFOLD_NAME("centre")).cast<bool>();
  return options;
}

// Scoring reads components faster if they start on a cache line. Beyond this many they come from
// memory anyway, and are not worth a copy.
constexpr Index kMostAligned = 1 << 20;

template <class T>
py::array components_array(std::vector<T> values, Index rows, Index cols) {
  if (count_of(values) < kLeastMoved || count_of(values) > kMostAligned) {
    return move_to_array(std::move(values), rows, cols);
  }
  Buffer<T> aligned(rows, cols);
  const T* entries = aligned.data();
  std::copy(values.begin(), values.end(), aligned.data());
  return py::array_t<T>({rows, cols}, entries, owner_of(std::move(aligned)));
}

template <class T>
py::object record_of_model(PcaModel<T> model) {
  const PcaAccuracy& accuracy = model.accuracy;
  RecordWriter fit(RANKFOLD_NAME("PcaFit"));
  RANKFOLD_SET(fit, components,
               components_array(std::move(model.components), model.n_components, model.n_features));
  RANKFOLD_SET(fit, mean, move_to_array(std::move(model.mean)));
  RANKFOLD_SET(fit, scale, move_to_array(std::move(model.scale)));
  RANKFOLD_SET(fit, inverse_scale, move_to_array(std::move(model.inverse_scale)));
  RANKFOLD_SET(fit, mean_residue, move_to_array(std::move(model.mean_residue)));
  RANKFOLD_SET(fit, whitening, copy_to_array<T>(model.whitening));
  RANKFOLD_SET(fit, explained_variance, copy_to_array<T>(model.explained_variance));
  RANKFOLD_SET(fit, explained_variance_ratio, copy_to_array<T>(model.explained_variance_ratio));
  RANKFOLD_SET(fit, singular_values, copy_to_array<T>(model.singular_values));
  RANKFOLD_SET(fit, deviations, copy_to_array<double>(model.deviations));
  RANKFOLD_SET(fit, feature_deviations, move_to_array(std::move(model.feature_deviations)));
  RANKFOLD_SET(fit, total_variance, model.total_variance);
  RANKFOLD_SET(fit, residual_sum_of_squares, model.residual_sum_of_squares);
  RANKFOLD_SET(fit, noise_deviation, model.noise_deviation);
  RANKFOLD_SET(fit, residual_peak, model.residual_peak);
  RANKFOLD_SET(fit, residual_concentration, model.residual_concentration);
  RANKFOLD_SET(fit, n_samples, model.n_samples);
  RANKFOLD_SET(fit, weight, model.weight);
  RANKFOLD_SET(fit, solver, name_of(model.solver));
  RANKFOLD_SET(fit, n_iter, model.iterations);
  RANKFOLD_SET(fit, converged, accuracy.converged);
  RANKFOLD_SET(fit, variance_error, copy_to_array<double>(accuracy.variance_error));
  RANKFOLD_SET(fit, angle_error, copy_to_array<double>(accuracy.angle_error));
  RANKFOLD_SET(fit, tied, copy_to_array<bool>(accuracy.tied));
  RANKFOLD_SET(fit, subspace_unique, accuracy.subspace_unique);
  return fit.finish();
}

py::object fit_as(Precision precision, Passes& table, const SampleWeights& weights,
                  const PcaOptions& options, double flops) {
  const auto fit = [&](auto entry) {
    return record_of_model(
        run_released(flops, [&] { return fit_table<decltype(entry)>(table, weights, options); }));
  };
  return precision == Precision::float32 ? fit(float{}) : fit(double{});
}

py::object bound_fit_pca(py::handle x, py::handle weights, py::handle settings,
                         py::handle progress) {
  const BoundTable table = bind_table(x);
  const ProgressCallback listening(progress);
  return fit_as(table.precision, *table.passes, table.weights_from(weights), options_from(settings),
                table.flops);
}

py::object bound_fit_stream(py::handle summary, py::handle sketch, py::handle settings) {
  const BoundMoments moments = moments_from(summary);
  std::optional<TruncatedFactor> factor;
  if (!sketch.is_none()) {
    factor = {view_of<const double>(sketch.attr("factor")), sketch.attr("loss").cast<double>()};
  }
  StreamPasses stream(moments, factor);
  return fit_as(stream.profile().precision, stream, stream.weights(), options_from(settings),
                HUGE_VAL);
}

}  // namespace

void bind_pca(py::module_& module) {
  module.def("fit_pca", bound_fit_pca);
  module.def("fit_stream", bound_fit_stream);
}

}  // namespace rankfold::python
