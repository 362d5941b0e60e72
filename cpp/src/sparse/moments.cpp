#include "sparse/moments.hpp"

#include "dense/compensated_sum.hpp"

namespace rankfold {
namespace {

// Of one column's entries that are not zero and have weight.
struct Extent {
  Index count = 0;
  double origin = 0;  // the first; differences from it are exact where an offset is large
  double offset = 0;  // the weighted sum of those differences, over the total weight
  double least = HUGE_VAL, most = -HUGE_VAL;
  CompensatedSum weight;
};

// Sets a shift near each column's mean and a power of two near its inverse spread, as
// operators/column_frame.hpp does. Returns the weight of each column's zeros.
Values find_frame(const SparseTable& table, const SampleWeights& weights, bool centre,
                  Centring& frame) {
  CompensatedSum total;
  for (Index i = 0; i < table.rows(); ++i) total.add(weights.root(i) * weights.root(i));
  const double per_weight = 1 / total.value();
  std::vector<Extent> columns(table.cols());
  table.for_each_entry([&](Index i, Index j, double value) {
    const double root = weights.root(i);
    if (root == 0) return;
    Extent& column = columns[j];
    if (column.count++ == 0) column.origin = value;
    column.offset += root * root * per_weight * (value - column.origin);
    column.least = std::min(column.least, value);
    column.most = std::max(column.most, value);
    column.weight.add(root * root);
  });

  Values zeros(table.cols());
  for (Index j = 0; j < table.cols(); ++j) {
    Extent& column = columns[j];
    if (column.count < weights.positive_rows) {
      zeros[j] = total.minus(column.weight);
      column.offset -= zeros[j] * per_weight * column.origin;
      column.least = std::min(column.least, 0.0);
      column.most = std::max(column.most, 0.0);
    }
    if (centre && std::isinf(column.most - column.least)) refuse_range(j);
    const double shift = frame.shift[j] =
        centre && column.count ? column.origin + column.offset : 0;
    const double spread = std::max(column.most - shift, shift - column.least);
    frame.factor[j] = normalising_factor(spread > 0 ? spread : shift);
  }
  return zeros;
}

}  // namespace

Moments sparse_moments(const SparseTable& table, const SampleWeights& weights, bool centre) {
  const Index d = table.cols();
  Moments result{Centring(d), Values(d), {}, {}, 0, Precision::float64};
  Centring& frame = result.frame;
  const Values zeros = find_frame(table, weights, centre, frame);

  std::vector<CompensatedSum> sums(d), squares(d);
  const auto add = [&](Index j, double value, double weight) {
    if (weight == 0) return;
    const double framed = (value - frame.shift[j]) * frame.factor[j];
    sums[j].add(weight * framed);
    squares[j].add(weight * framed * framed);
  };
  table.for_each_entry(
      [&](Index i, Index j, double value) { add(j, value, weights.root(i) * weights.root(i)); });
  for (Index j = 0; j < d; ++j) {
    add(j, 0, zeros[j]);
    if (centre) frame.residue[j] = sums[j].value() / weights.relative_total;
    result.squares[j] = std::max(0.0, squares[j].value() - sums[j].value() * frame.residue[j]);
  }
  return result;
}

}  // namespace rankfold
