#include "operators/column_frame.hpp"

#include "dense/magnitudes.hpp"
#include "dense/random.hpp"
#include "runtime/team.hpp"

namespace rankfold {
namespace {

constexpr Index kStrip = 64;

std::vector<Index> weighty_rows(const SampleWeights& weights, Index rows) {
  std::vector<Index> found;
  for (Index i = 0; i < rows; ++i) {
    if (weights.root(i) > 0) found.push_back(i);
  }
  return found;
}

// One random row from each of sqrt(n) stretches: neither order nor periodicity can bias the mean,
// and one outlier among them adds no more about the shift than it has about the mean.
std::vector<Index> spread_rows(const SampleWeights& weights, Index rows) {
  const Range all{0, weights.positive_rows};
  std::vector<Index> sample(std::min<Index>(256, Index(std::sqrt(double(all.count)))));
  Random random;
  for (Index i = 0; i < count_of(sample); ++i) {
    const Range stretch = all.part(i, count_of(sample));
    sample[i] = stretch.first + Index(std::abs(random.uniform()) * double(stretch.count));
  }
  if (all.count < rows) {
    const std::vector<Index> positions = weighty_rows(weights, rows);
    for (Index& i : sample) i = positions[i];
  }
  return sample;
}

template <class T>
void frame_strip(View<const T> x, const std::vector<Index>& rows, Range cols, Centring& frame) {
  double origin[kStrip], offset[kStrip] = {}, spread[kStrip] = {};
  const double share = 1 / double(rows.size());
  for (Index j = 0; j < cols.count; ++j) origin[j] = x(rows[0], cols.first + j);
  for (const Index i : rows) {
    for (Index j = 0; j < cols.count; ++j) {
      const double difference = x(i, cols.first + j) - origin[j];
      offset[j] += share * difference;
      spread[j] = std::max(spread[j], std::abs(difference));
    }
  }
  const int limit = std::numeric_limits<T>::max_exponent - 24;
  for (Index j = 0; j < cols.count; ++j) {
    frame.shift[cols.first + j] = T(origin[j] + offset[j]);
    frame.factor[cols.first + j] = normalising_factor(spread[j] > 0 ? spread[j] : origin[j], limit);
  }
}

Centring frame_of(const Table& table, const std::vector<Index>& rows) {
  Centring frame(table.cols());
  const Team team(divide_up(table.cols(), kStrip), 100 * double(count_of(rows) * table.cols()));
  team.run([&](Index task, int) {
    const Range cols = table.all_cols().from(task * kStrip, kStrip);
    table.visit([&](auto x) { frame_strip(x, rows, cols, frame); });
  });
  return frame;
}

}  // namespace

Centring sampled_frame(const Table& table, const SampleWeights& weights) {
  return frame_of(table, spread_rows(weights, table.rows()));
}

Centring scanned_frame(const Table& table, const SampleWeights& weights) {
  require_finite(table);
  return frame_of(table, weighty_rows(weights, table.rows()));
}

}  // namespace rankfold
