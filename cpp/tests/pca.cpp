#include <Eigen/Core>
#include <thread>

#include "check.hpp"
#include "matrices.hpp"
#include "rankfold/rankfold.hpp"

using namespace rankfold;
using namespace tests;

template <class T>
static void check_solvers(Index n, Index d, double tolerance) {
  const std::vector<double> values = harmonic(40);
  const std::vector<T> table = with_singular_values<T>(n, d, values, 0.5);
  for (const PcaSolver solver :
       {PcaSolver::automatic, PcaSolver::full, PcaSolver::covariance_eigh, PcaSolver::gram,
        PcaSolver::lanczos, PcaSolver::randomized, PcaSolver::power, PcaSolver::gradient}) {
    PcaOptions options;
    options.n_components = 5;
    options.solver = solver;
    const PcaModel<T> model = fit_pca(row_major(table.data(), n, d), options);
    CHECK(model.accuracy.converged);
    CHECK(near(model.mean[d - 1], 0.5, tolerance));
    for (Index k = 0; k < 5; ++k) {
      CHECK(near(model.singular_values[k] / values[k], 1, tolerance));
      CHECK(near(alignment(&model.components[k * d], k + 1, d), 1, tolerance));
    }
  }
}

TEST(every_solver_finds_planted_components) {
  check_solvers<double>(301, 77, 1e-12);
  check_solvers<double>(53, 290, 1e-12);
  check_solvers<float>(301, 77, 1e-5);
}

TEST(column_major_input_is_read_in_place) {
  const std::vector<double> stored = with_singular_values(9, 200, harmonic(8));
  const PcaModel<double> model = fit_pca(column_major(stored.data(), 200, 9));
  CHECK(near(model.singular_values[7], 12.5, 1e-12));
}

TEST(an_eigen_matrix_passes_without_a_copy) {
  Eigen::MatrixXd points(4, 3);
  points << 12, 5, 0, 8, 5, 0, 10, 6, 0, 10, 4, 0;
  CHECK(view(points).data == points.data());
  const PcaModel<double> model = fit_pca(view(points.leftCols(2)));
  Eigen::Matrix<double, 4, 2, Eigen::RowMajor> scores;
  project(model.projection(), view(points.leftCols(2)), view(scores));
  CHECK(near(scores(0, 0), 2, 1e-14) && near(scores(3, 1), -1, 1e-14));
}

TEST(unprojecting_undoes_projecting) {
  const std::vector<double> table = with_singular_values(50, 7, harmonic(6), 3);
  const PcaModel<double> model = fit_pca(row_major(table.data(), 50, 7));
  std::vector<double> scores(table.size()), rows(table.size());
  CHECK(
      project(model.projection(), row_major(table.data(), 50, 7), row_major(scores.data(), 50, 7)));
  unproject(model.projection(), row_major(scores.data(), 50, 7), row_major(rows.data(), 50, 7));
  for (std::size_t i = 0; i < rows.size(); ++i) CHECK(near(rows[i], table[i], 1e-12));
}

TEST(neither_threads_nor_concurrent_callers_change_a_bit) {
  const std::vector<double> table = with_singular_values(9000, 50, harmonic(49));
  const auto fit = [&] { return fit_pca(row_major(table.data(), 9000, 50)).components; };
  set_num_threads(1);
  const std::vector<double> alone = fit();
  set_num_threads(5);
  std::vector<double> other;
  std::thread caller([&] { other = fit(); });
  const std::vector<double> own = fit();
  caller.join();
  CHECK(own == alone && other == alone);
}

TEST(bad_input_throws) {
  std::vector<double> table = with_singular_values(20, 4, harmonic(3));
  const View<const double> view = row_major(table.data(), 20, 4);
  PcaOptions options;
  options.n_components = 5;
  CHECK(throws<std::invalid_argument>([&] { fit_pca(view, options); }));
  table[13] = NAN;
  CHECK(throws<NonFiniteInput>([&] { fit_pca(view); }));
}
