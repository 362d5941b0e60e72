#include <algorithm>

#include "boundary.hpp"
#include "dense/magnitudes.hpp"
#include "storage/pca_entries.hpp"

using namespace rankfold;
using namespace rankfold::capi;

// A float fit scores float rows in float, and double rows in double, as it does in Python.
struct rankfold_pca {
  std::variant<PcaModel<float>, PcaModel<double>> fitted;
  std::vector<double> wide[5];  // the arrays of a float fit's projection
  Projection<double> wide_projection{};

  explicit rankfold_pca(PcaModel<double> model) : fitted(std::move(model)) {
    wide_projection = std::get<1>(fitted).projection();
  }
  explicit rankfold_pca(const PcaModel<float>& model) : fitted(model) {
    std::vector<double>* target = wide;
    for (const auto* part : {&model.components, &model.mean, &model.inverse_scale,
                             &model.mean_residue, &model.whitening}) {
      target++->assign(part->begin(), part->end());
    }
    wide_projection = {row_major(wide[0].data(), model.n_components, model.n_features),
                       wide[1].data(), wide[2].data(), wide[3].data(),
                       model.whiten ? wide[4].data() : nullptr};
  }

  template <class Data, class Job>
  auto with_projection(Job job) const {
    if constexpr (std::is_same_v<Data, float>) {
      if (const auto* narrow = std::get_if<0>(&fitted)) return job(narrow->projection());
    }
    return job(wide_projection);
  }
};

struct rankfold_stream : IncrementalPca {};

namespace {

PcaOptions pca_options(const rankfold_pca_options* pointer) {
  const rankfold_pca_options from = options_or(pointer, RANKFOLD_PCA_DEFAULTS);
  require(from.n_components == 0 || from.variance_share == 0,
          "Give n_components or variance_share, not both.");
  PcaOptions options;
  if (from.n_components != 0) options.n_components = from.n_components;
  if (from.variance_share != 0) options.n_components = VarianceShare{from.variance_share};
  options.scale = from.scale;
  options.whiten = from.whiten;
  options.ddof = from.ddof;
  const std::optional<PcaSolver> solver = solver_named(from.solver ? from.solver : "auto");
  require(solver.has_value(), "There is no solver of that name.");
  options.solver = *solver;
  options.tol = from.tol;
  if (from.max_iter != 0) options.max_iter = from.max_iter;
  options.seed = from.seed;
  return options;
}

template <class T>
bool hand_over(PcaModel<T> model, rankfold_pca** handle) {
  const bool converged = model.accuracy.converged;
  instruction_set();  // chosen now, so that the first transform need not
  *handle = new rankfold_pca(std::move(model));
  return converged;
}

template <class Handle>
void clear(Handle** handle) {
  if (handle) *handle = nullptr;
}

}  // namespace

rankfold_status rankfold_pca_fit(rankfold_matrix table, const double* weights,
                                 const rankfold_pca_options* options, rankfold_pca** model) {
  clear(model);
  return with_input(table, [&](auto rows, auto) {
    return hand_over(fit_pca(rows, pca_options(options), weights), given(model));
  });
}

rankfold_status rankfold_pca_load(const char* path, rankfold_pca** model) {
  clear(model);
  return guarded([&] {
    const Archive archive = Archive::read(given(path));
    archive.has("components") && archive.is_float32("components")
        ? hand_over(model_in<float>(archive), given(model))
        : hand_over(model_in<double>(archive), given(model));
  });
}

rankfold_status rankfold_pca_save(const rankfold_pca* model, const char* path) {
  return guarded(
      [&] { std::visit([&](const auto& fit) { save(fit, given(path)); }, given(model)->fitted); });
}

void rankfold_pca_free(rankfold_pca* model) { delete model; }

ptrdiff_t rankfold_pca_n_features(const rankfold_pca* model) {
  return model ? model->wide_projection.components.cols : 0;
}

ptrdiff_t rankfold_pca_n_components(const rankfold_pca* model) {
  return model ? model->wide_projection.components.rows : 0;
}

const char* rankfold_pca_feature_name(const rankfold_pca* model, ptrdiff_t feature) {
  if (!model) return nullptr;
  const auto* names = std::visit([](const auto& fit) { return &fit.feature_names; }, model->fitted);
  return feature >= 0 && feature < Index(names->size()) ? (*names)[feature].c_str() : nullptr;
}

rankfold_status rankfold_pca_get(const rankfold_pca* model, rankfold_pca_field field,
                                 double* values, ptrdiff_t count) {
  const auto write = [&](const auto& source) {
    require(count == Index(source.size()), "The count is not the size of that field.");
    std::copy(source.begin(), source.end(), given(values));
  };
  const auto write_field = [&](const auto& fit) {
    switch (field) {
      case RANKFOLD_PCA_COMPONENTS:
        return write(fit.components);
      case RANKFOLD_PCA_MEAN:
        return write(fit.mean);
      case RANKFOLD_PCA_SCALE:
        return write(fit.scale);
      case RANKFOLD_PCA_EXPLAINED_VARIANCE:
        return write(fit.explained_variance);
      case RANKFOLD_PCA_EXPLAINED_VARIANCE_RATIO:
        return write(fit.explained_variance_ratio);
      case RANKFOLD_PCA_SINGULAR_VALUES:
        return write(fit.singular_values);
      case RANKFOLD_PCA_VARIANCE_ERROR:
        return write(fit.accuracy.variance_error);
      case RANKFOLD_PCA_ANGLE_ERROR:
        return write(fit.accuracy.angle_error);
    }
    require(false, "There is no such field.");
  };
  return guarded([&] { std::visit(write_field, given(model)->fitted); });
}

rankfold_status rankfold_pca_transform(const rankfold_pca* model, rankfold_matrix rows,
                                       rankfold_matrix scores) {
  return with_input(rows, [&](auto input, auto entry) {
    using Data = decltype(entry);
    const auto job = [&](const auto& onto) { return project(onto, input, view_as<Data>(scores)); };
    if (!given(model)->template with_projection<Data>(job)) require_finite(input);
  });
}

rankfold_status rankfold_pca_inverse_transform(const rankfold_pca* model, rankfold_matrix scores,
                                               rankfold_matrix rows) {
  return with_input(scores, [&](auto input, auto entry) {
    using Data = decltype(entry);
    require_finite(input);
    given(model)->template with_projection<Data>(
        [&](const auto& from) { unproject(from, input, view_as<Data>(rows)); });
  });
}

rankfold_status rankfold_stream_create(rankfold_stream** stream) {
  clear(stream);
  return guarded([&] {
    given(stream);
    *stream = new rankfold_stream;
  });
}

rankfold_status rankfold_stream_add(rankfold_stream* stream, rankfold_matrix batch,
                                    const double* weights) {
  return with_input(batch, [&](auto rows, auto) { given(stream)->partial_fit(rows, weights); });
}

rankfold_status rankfold_stream_merge(rankfold_stream* stream, const rankfold_stream* other) {
  return guarded([&] { given(stream)->merge(*given(other)); });
}

rankfold_status rankfold_stream_solve(const rankfold_stream* stream,
                                      const rankfold_pca_options* options, rankfold_pca** model) {
  clear(model);
  return guarded([&] {
    return given(stream)->moments.single
               ? hand_over(stream->solve<float>(pca_options(options)), given(model))
               : hand_over(stream->solve<double>(pca_options(options)), given(model));
  });
}

rankfold_status rankfold_stream_save(const rankfold_stream* stream,
                                     const rankfold_pca_options* options, const char* path) {
  return guarded([&] { given(stream)->save(given(path), pca_options(options)); });
}

rankfold_status rankfold_stream_load(const char* path, rankfold_stream** stream) {
  clear(stream);
  return guarded([&] {
    given(stream);
    *stream = new rankfold_stream{IncrementalPca::load(given(path))};
  });
}

void rankfold_stream_free(rankfold_stream* stream) { delete stream; }
