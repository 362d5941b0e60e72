#include "operators/column_frame.hpp"

#include "dense/magnitudes.hpp"
#include "dense/random.hpp"
#include "runtime/team.hpp"

namespace rankfold {
namespace {

constexpr Index kStrip = 64;

// About a value that this share of a column has, its squares are at most half as much again as
// about its mean.
constexpr double kLeastUsualShare = 2.0 / 3;
constexpr Index kLeastEntriesForVote = 10'000;  // a smaller fit would notice the search for one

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
  using Result = std::conditional_t<std::is_same_v<T, float>, float, double>;
  const int limit = std::numeric_limits<Result>::max_exponent - 24;
  for (Index j = 0; j < cols.count; ++j) {
    frame.shift[cols.first + j] = Result(origin[j] + offset[j]);
    frame.factor[cols.first + j] = normalising_factor(spread[j] > 0 ? spread[j] : origin[j], limit);
  }
}

// Boyer and Moore's vote leaves the majority's value if there is one, and a count then checks it.
template <class T>
void shift_to_usual_values(View<const T> x, const std::vector<Index>& rows, Range cols,
                           Centring& frame) {
  T usual[kStrip] = {};
  int lead[kStrip] = {}, count[kStrip] = {};
  for (const Index i : rows) {
    for (Index j = 0; j < cols.count; ++j) {
      const T entry = x(i, cols.first + j);
      usual[j] = lead[j] == 0 ? entry : usual[j];
      lead[j] += entry == usual[j] ? 1 : -1;
    }
  }
  for (const Index i : rows) {
    for (Index j = 0; j < cols.count; ++j) count[j] += x(i, cols.first + j) == usual[j];
  }
  for (Index j = 0; j < cols.count; ++j) {
    if (count[j] > kLeastUsualShare * double(rows.size())) frame.shift[cols.first + j] = usual[j];
  }
}

Centring frame_of(const Table& table, const std::vector<Index>& rows, bool to_usual_values) {
  Centring frame(table.cols());
  const Team team(divide_up(table.cols(), kStrip), 100 * double(count_of(rows) * table.cols()));
  team.run([&](Index task, int) {
    const Range cols = table.all_cols().from(task * kStrip, kStrip);
    table.visit([&](auto x) {
      frame_strip(x, rows, cols, frame);
      if (to_usual_values) shift_to_usual_values(x, rows, cols, frame);
    });
  });
  return frame;
}

}  // namespace

Centring sampled_frame(const Table& table, const SampleWeights& weights, bool for_products) {
  return frame_of(table, spread_rows(weights, table.rows()),
                  for_products && table.rows() * table.cols() >= kLeastEntriesForVote);
}

Centring scanned_frame(const Table& table, const SampleWeights& weights) {
  require_finite(table);
  return frame_of(table, weighty_rows(weights, table.rows()), false);
}

}  // namespace rankfold
