#include "operators/running_moments.hpp"

#include "runtime/require.hpp"
#include "runtime/team.hpp"

namespace rankfold {
namespace {

constexpr const char* kImpossible = "The moments are damaged: no table could have given them.";

// A frame in which neither part, nor the distance between them, is large. A constant column has no
// say, since its factor only reflects its value.
double common_factor(const RunningMoments& a, const RunningMoments& b, Index j) {
  const double distance = b.shift[j] - a.shift[j];
  if (std::isinf(distance)) refuse_range(j);
  double factor = distance == 0 ? HUGE_VAL : normalising_factor(distance);
  for (const RunningMoments* part : {&a, &b}) {
    if (part->squares[j] > 0) factor = std::min(factor, part->factor[j]);
  }
  return std::isinf(factor) ? a.factor[j] : factor;
}

// The same rows with their mean m taken to be zero: S + w m m', in a frame that has room for m.
void move_to_zero(Moments& moments, double weight) {
  Centring& frame = moments.frame;
  const Index d = count_of(frame.shift);
  Values gains(d), means(d);
  for (Index j = 0; j < d; ++j) {
    const double spread = moments.squares[j] > 0 ? 1 / frame.factor[j] : 0;
    const double factor = normalising_factor(std::max(std::abs(frame.shift[j]), spread));
    gains[j] = factor * spread;
    means[j] = frame.shift[j] * factor + frame.residue[j] * gains[j];
    moments.squares[j] = moments.squares[j] * gains[j] * gains[j] + weight * means[j] * means[j];
    frame.shift[j] = frame.residue[j] = 0;
    frame.factor[j] = factor;
  }
  for (Index i = 0; i < moments.scatter.rows(); ++i) {
    double* row = moments.scatter.row(i);
    for (Index j = 0; j < d; ++j) {
      row[j] = row[j] * (gains[i] * gains[j]) + weight * (means[i] * means[j]);
    }
  }
}

}  // namespace

RunningMoments as_running(Moments found, const SampleWeights& weights, Precision precision) {
  const Index d = count_of(found.squares);
  RunningMoments result;
  result.weight = weights.total();
  result.rows = weights.positive_rows;
  result.single = precision == Precision::float32;
  for (Index j = 0; j < found.scatter.rows(); ++j) {
    if (found.squares[j] == 0) continue;
    const double cancellation = found.squares_about_shift[j] / found.squares[j];
    result.rounding = std::max(result.rounding, found.rounding * cancellation);
  }
  result.shift = std::move(found.frame.shift);
  result.factor = std::move(found.frame.factor);
  result.residue = std::move(found.frame.residue);
  result.squares = std::move(found.squares);
  if (found.scatter.rows() > 0) {
    result.scatter.resize(d * d);
    copy(found.scatter, row_major(result.scatter.data(), d, d));
  }
  if (weights.largest != 1) {
    scale(result.squares.data(), d, weights.largest);
    scale(result.scatter.data(), count_of(result.scatter), weights.largest);
  }
  return result;
}

// S = S_a + S_b + (w_a w_b / w) (m_b - m_a)(m_b - m_a)'   (Chan, Golub and LeVeque).
void merge_moments(RunningMoments& into, const RunningMoments& other) {
  const Index d = count_of(into.shift);
  require(count_of(other.shift) == d && other.scatter.size() == into.scatter.size(),
          "The number of features differs from that of the rows seen so far.");
  Values factors(d), own_gains(d), other_gains(d), gaps(d);
  for (Index j = 0; j < d; ++j) factors[j] = common_factor(into, other, j);

  const double weight = into.weight + other.weight;
  const double coupling = into.weight / weight * other.weight;
  const bool own_is_heavier = into.weight >= other.weight;
  for (Index j = 0; j < d; ++j) {
    const double factor = factors[j];
    const double own = own_gains[j] = into.squares[j] > 0 ? factor / into.factor[j] : 0;
    const double its = other_gains[j] = other.squares[j] > 0 ? factor / other.factor[j] : 0;
    const double gap = gaps[j] = (other.shift[j] - into.shift[j]) * factor +
                                 (other.residue[j] * its - into.residue[j] * own);
    // The shift follows the mean, so that the residue stays small enough to be exact.
    const double shift = own_is_heavier ? into.shift[j] : other.shift[j];
    const double residue = own_is_heavier ? into.residue[j] * own + gap * (other.weight / weight)
                                          : other.residue[j] * its - gap * (into.weight / weight);
    into.shift[j] = shift + residue / factor;
    into.residue[j] = residue - (into.shift[j] - shift) * factor;
    into.squares[j] =
        into.squares[j] * own * own + other.squares[j] * its * its + coupling * (gap * gap);
  }
  for (Index i = 0; i < d && !into.scatter.empty(); ++i) {
    double* row = &into.scatter[i * d];
    const double* added = &other.scatter[i * d];
    const double own = own_gains[i], its = other_gains[i], gap = gaps[i];
    for (Index j = 0; j < d; ++j) {
      row[j] = row[j] * (own * own_gains[j]) + added[j] * (its * other_gains[j]) +
               coupling * (gap * gaps[j]);
    }
  }
  into.factor = std::move(factors);
  into.weight = weight;
  into.rows += other.rows;
  into.single &= other.single;
  into.rounding = rounding_of_sum(into.rounding, other.rounding);
}

void require_consistent(const RunningMoments& moments) {
  const std::size_t d = moments.shift.size();
  const auto finite = [](const Values& values) {
    return std::all_of(values.begin(), values.end(), [](double x) { return std::isfinite(x); });
  };
  require(d > 0 && moments.rows > 0 && moments.weight > 0, "No rows have been seen.");
  require(moments.factor.size() == d && moments.residue.size() == d &&
              moments.squares.size() == d &&
              (moments.scatter.empty() || moments.scatter.size() == d * d),
          "The arrays of the moments do not fit together.");
  require(finite(moments.shift) && finite(moments.factor) && finite(moments.residue) &&
              finite(moments.squares) && std::isfinite(moments.weight),
          "The moments are not finite.");
  for (std::size_t j = 0; j < d; ++j) {
    require(moments.factor[j] > 0 && moments.squares[j] >= 0, kImpossible);
  }
}

// By Cauchy and Schwarz |S_ij| <= sqrt(S_ii S_jj). The margin is far beyond any rounding, and only
// has to keep the scaled matrix from overflowing. A constant column's entries are never used.
void require_possible_scatter(const RunningMoments& moments) {
  const Index d = count_of(moments.shift);
  require(count_of(moments.scatter) == d * d, "The moments have no scatter.");
  Values bounds(d);
  for (Index j = 0; j < d; ++j) {
    bounds[j] = moments.squares[j] > 0 ? 1e3 * std::sqrt(moments.squares[j]) : HUGE_VAL;
  }
  bool possible = true;
  for (Index i = 0; i < d; ++i) {
    for (Index j = 0; j < d; ++j) {
      possible &= std::abs(moments.scatter[i * d + j]) < bounds[i] * bounds[j];
    }
  }
  require(possible, kImpossible);
}

Moments as_moments(RunningMoments running, double weight_unit, bool centre) {
  const Index d = count_of(running.shift);
  Moments result{Centring(0), std::move(running.squares), {},
                 {},          running.rounding,           Precision::float64};
  result.frame.shift = std::move(running.shift);
  result.frame.factor = std::move(running.factor);
  result.frame.residue = std::move(running.residue);
  if (weight_unit != 1) {
    scale(result.squares.data(), d, 1 / weight_unit);
    scale(running.scatter.data(), count_of(running.scatter), 1 / weight_unit);
  }
  if (!running.scatter.empty()) result.scatter = Matrix(row_major(running.scatter.data(), d, d));
  if (!centre) move_to_zero(result, running.weight / weight_unit);
  if (!running.scatter.empty()) result.squares_about_shift = result.squares;
  return result;
}

}  // namespace rankfold
