#include "solvers/pca/centred_table.hpp"

#include <stdexcept>
#include <string>

namespace rankfold {

CentredTable::CentredTable(const Table& table, const SampleWeights& weights, Moments moments,
                           bool centred, bool scaled, double degrees)
    : centring(table.cols()),
      deviations(table.cols()),
      squares(table.cols()),
      raw_(table),
      weights_(weights),
      moments_(std::move(moments)) {
  const Centring& frame = moments_.frame;
  double largest = std::numeric_limits<double>::denorm_min();
  for (Index j = 0; j < table.cols(); ++j) {
    deviations[j] = std::sqrt(moments_.squares[j] / degrees) / frame.factor[j];
    largest = std::max(largest, deviations[j]);
  }
  if (!scaled) unit = normalising_factor(largest);

  Index varying = 0;
  double lost = 0;  // compensates the sum, since left-over variance is a difference from it
  for (Index j = 0; j < table.cols(); ++j) {
    centring.shift[j] = as_stored(frame.shift[j] + frame.residue[j] / frame.factor[j], table);
    if (moments_.squares[j] == 0) continue;
    ++varying;
    centring.factor[j] = scaled ? 1 / deviations[j] : unit;
    if (scaled && std::isinf(as_stored(centring.factor[j], table))) {
      throw std::invalid_argument("The spread of column " + std::to_string(j) +
                                  " is too small to divide by. Change its unit.");
    }
    const double gain = centring.factor[j] / frame.factor[j];
    if (std::isinf(deviations[j]) || std::isinf(gain * gain)) refuse_range(j);
    const double moved = (centring.shift[j] - frame.shift[j]) * frame.factor[j];
    centring.residue[j] = (frame.residue[j] - moved) * gain;
    squares[j] = moments_.squares[j] * gain * gain;
    const double term = squares[j] - lost, sum = total + term;
    lost = (sum - total) - term;
    total = sum;
  }
  rank_bound = std::min(varying, weights.positive_rows - centred);
}

Scatter CentredTable::take_scatter() {
  Scatter result{
      {}, moments_.squares_about_shift, {}, std::move(moments_.scatter), moments_.rounding};
  const Index d = count_of(squares);
  Values gains(d);
  for (Index j = 0; j < d; ++j) gains[j] = centring.factor[j] / moments_.frame.factor[j];
  for (Index i = 0; i < d; ++i) {
    result.squares[i] *= gains[i] * gains[i];
    double* row = result.products.row(i);
    for (Index j = 0; j < d; ++j) row[j] *= gains[i] * gains[j];
  }
  return result;
}

}  // namespace rankfold
