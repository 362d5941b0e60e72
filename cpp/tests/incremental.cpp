#include "check.hpp"
#include "matrices.hpp"
#include "rankfold/rankfold.hpp"

using namespace rankfold;
using namespace tests;

TEST(batches_and_merges_give_the_whole_tables_model) {
  const std::vector<double> table = with_singular_values(100, 9, harmonic(8), 1e6);
  const View<const double> rows = row_major(table.data(), 100, 9);
  IncrementalPca first, second;
  for (Index i = 0; i < 30; ++i) first.partial_fit(rows.row_range(i, 1));
  second.partial_fit(rows.row_range(30, 70));
  first.merge(second);
  const PcaModel<double> got = first.solve<double>(), want = fit_pca(rows);
  for (Index k = 0; k < 8; ++k) CHECK(near(got.singular_values[k], want.singular_values[k], 1e-11));
}

TEST(a_rejected_batch_changes_nothing) {
  const double good[] = {1, 2, 3, 5}, bad[] = {1, NAN, 3};
  IncrementalPca stream;
  stream.partial_fit(row_major(good, 2, 2));
  const RunningMoments before = stream.moments;
  CHECK(throws<NonFiniteInput>([&] { stream.partial_fit(row_major(bad, 1, 2)); }));
  CHECK(throws<std::invalid_argument>([&] { stream.partial_fit(row_major(good, 1, 3)); }));
  CHECK(stream.moments.rows == 2 && stream.moments.scatter == before.scatter);
}

TEST(moments_that_no_table_could_have_are_refused) {
  const double rows[] = {1, 2, 3, 5, 4, 4};
  IncrementalPca stream;
  stream.partial_fit(row_major(rows, 3, 2));
  const auto refused = [&](std::vector<double> RunningMoments::* field, double value) {
    IncrementalPca damaged = stream;
    (damaged.moments.*field)[1] = value;
    return throws<std::invalid_argument>([&] { damaged.solve<double>(); });
  };
  for (double value : {double(NAN), HUGE_VAL, -1e300})
    CHECK(refused(&RunningMoments::scatter, value));
  for (double value : {0.0, 1e-310}) CHECK(refused(&RunningMoments::factor, value));
  CHECK(refused(&RunningMoments::squares, -1));
  CHECK(!refused(&RunningMoments::scatter, stream.moments.scatter[1]));
}
