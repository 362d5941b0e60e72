#include <cstring>
#include <thread>

#include "check.hpp"
#include "matrices.hpp"
#include "rankfold/rankfold.h"

using namespace tests;

static bool last_error_says(const char* words) { return std::strstr(rankfold_last_error(), words); }

TEST(c_fits_transforms_and_inverts) {
  const float points[] = {12, 5, 8, 5, 10, 6, 10, 4};
  rankfold_pca_options options = RANKFOLD_PCA_DEFAULTS;
  options.variance_share = 0.8;
  rankfold_pca* model = nullptr;
  CHECK(rankfold_pca_fit(rankfold_floats(points, 4, 2), nullptr, &options, &model) == RANKFOLD_OK);
  CHECK(rankfold_pca_n_components(model) == 1 && !rankfold_pca_feature_name(model, 0));
  double ratio = 0, row[] = {11, 7}, score = 0;
  CHECK(rankfold_pca_get(model, RANKFOLD_PCA_EXPLAINED_VARIANCE_RATIO, &ratio, 1) == RANKFOLD_OK);
  CHECK(near(ratio, 0.8, 1e-6));
  CHECK(rankfold_pca_get(model, RANKFOLD_PCA_MEAN, &ratio, 1) == RANKFOLD_INVALID_ARGUMENT);
  const rankfold_matrix x = rankfold_doubles(row, 1, 2), z = rankfold_doubles(&score, 1, 1);
  CHECK(rankfold_pca_transform(model, x, z) == RANKFOLD_OK && score == 1);
  CHECK(rankfold_pca_inverse_transform(model, z, x) == RANKFOLD_OK && row[1] == 5);
  row[1] = NAN;
  CHECK(rankfold_pca_transform(model, x, z) == RANKFOLD_NON_FINITE_INPUT);
  CHECK(last_error_says("row 0, column 1"));
  CHECK(rankfold_pca_transform(model, z, x) == RANKFOLD_INVALID_ARGUMENT);
  rankfold_pca_free(model);
}

TEST(c_streams) {
  const double points[] = {12, 5, 8, 5, 10, 6, 10, 4};
  rankfold_stream *first = nullptr, *second = nullptr;
  rankfold_pca* model = nullptr;
  CHECK(rankfold_stream_create(&first) == RANKFOLD_OK &&
        rankfold_stream_create(&second) == RANKFOLD_OK);
  CHECK(rankfold_stream_solve(first, nullptr, &model) == RANKFOLD_INVALID_ARGUMENT && !model);
  CHECK(rankfold_stream_add(first, rankfold_doubles(points, 1, 2), nullptr) == RANKFOLD_OK);
  CHECK(rankfold_stream_add(second, rankfold_doubles(points + 2, 3, 2), nullptr) == RANKFOLD_OK);
  CHECK(rankfold_stream_merge(first, second) == RANKFOLD_OK);
  CHECK(rankfold_stream_solve(first, nullptr, &model) == RANKFOLD_OK);
  double variances[2];
  rankfold_pca_get(model, RANKFOLD_PCA_EXPLAINED_VARIANCE, variances, 2);
  CHECK(near(variances[0], 8.0 / 3, 1e-14) && near(variances[1], 2.0 / 3, 1e-14));
  rankfold_pca_free(model);
  rankfold_stream_free(first);
  rankfold_stream_free(second);
}

TEST(c_matrix_functions) {
  const double entries[] = {0, -3, 2, 0}, b[] = {3, 4};
  const rankfold_matrix a = rankfold_doubles(entries, 2, 2);
  double s[2], out[4], more[4];
  const rankfold_matrix square = rankfold_doubles(out, 2, 2);
  CHECK(rankfold_svd(a, nullptr, s, &square) == RANKFOLD_OK && s[0] == 3 && out[1] == 1);
  CHECK(rankfold_pinv(a, RANKFOLD_DEFAULT_CUT_OFF, square) == RANKFOLD_OK && out[1] == 0.5);
  ptrdiff_t rank = 0;
  const rankfold_matrix column = rankfold_doubles(out, 2, 1);
  CHECK(rankfold_lstsq(a, rankfold_doubles(b, 2, 1), -1, column, &rank) == RANKFOLD_OK);
  CHECK(rank == 2 && out[0] == 2 && out[1] == -1);
  CHECK(rankfold_truncated_svd(rankfold_transposed(a), 1, nullptr, column, s,
                               rankfold_doubles(more, 1, 2), nullptr) == RANKFOLD_OK);
  CHECK(near(s[0], 3, 1e-14) && near(more[0], 1, 1e-14));
  CHECK(rankfold_power_iteration(a, 1, nullptr, s, column, nullptr) == RANKFOLD_NOT_CONVERGED);
}

TEST(c_errors_are_statuses_with_a_message_for_each_thread) {
  rankfold_pca* model = nullptr;
  const double one = 1;
  CHECK(rankfold_pca_fit(rankfold_doubles(nullptr, 3, 3), nullptr, nullptr, &model) ==
        RANKFOLD_INVALID_ARGUMENT);
  CHECK(rankfold_pca_load(nullptr, &model) == RANKFOLD_INVALID_ARGUMENT);
  CHECK(rankfold_pca_load(FIXTURES "/format1/PCA.pickle", &model) == RANKFOLD_BAD_MODEL_FILE);
  rankfold_pca_options options = RANKFOLD_PCA_DEFAULTS;
  options.solver = "covariance_eigh";
  const rankfold_matrix vast{&one, RANKFOLD_FLOAT64, 2, 3000000, 0, 0};
  CHECK(rankfold_pca_fit(vast, nullptr, &options, &model) == RANKFOLD_OUT_OF_MEMORY);
  CHECK(rankfold_pca_load("absent.rankfold", &model) == RANKFOLD_IO_ERROR && !model);
  std::thread([] { rankfold_set_num_threads(0); }).join();
  CHECK(last_error_says("absent.rankfold"));
}
