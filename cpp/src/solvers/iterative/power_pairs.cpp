#include "solvers/iterative/power_pairs.hpp"

#include "dense/random.hpp"
#include "solvers/iterative/power_method.hpp"

namespace rankfold {

RitzPairs power_pairs(SymmetricOperator& op, FunctionRef<LanczosGoal(const Values&)> goal,
                      const LanczosOptions& options) {
  const Index size = op.size();
  Random random(options.seed);
  Deflation deflation;
  RitzPairs found;
  found.converged = true;
  LanczosGoal wanted = goal({});
  const auto floor = [&](double value) {
    value = std::max(value, 0.0);
    return factored_rounding(size, found.values.empty() ? value : found.values[0], value);
  };
  const auto next = [&](Span vector, Index max_updates, bool is_last) {
    random.fill(vector);
    deflation.apply(vector.data);
    const auto accepted = [&](double value) {
      return std::max(wanted.tolerance * value, floor(value));
    };
    const auto aim = [&](double value) {
      return std::max(is_last ? wanted.tolerance * value : 0, floor(value) / 8);
    };
    const PowerPair pair = power_method([&](ConstSpan x, Span y) { op.apply(x, y); },
                                        [&](double* x) { deflation.apply(x); }, vector,
                                        {accepted, aim, max_updates, true});
    found.passes += pair.updates + 1;
    return pair;
  };
  const auto record = [&](double value, double residual) {
    found.values.push_back(value);
    found.residuals.push_back(residual);
    found.rounding.push_back(rounding_level(size) * std::abs(value));
  };

  Index count = 0, last_updates = 0;
  for (; count < wanted.count; wanted = goal(found.values)) {
    if (count == found.vectors.rows()) found.vectors.resize(std::min(size, 2 * count + 8), size);
    const Span vector = found.vectors.row_range(count++, 1);
    const PowerPair pair = next(vector, options.max_passes - 1, count == wanted.count);
    record(pair.value, pair.residual);
    found.converged &= pair.converged;
    last_updates = pair.updates;
    deflation.add(vector.data, vector.data, size);
  }
  // A copy of the last value surfaces in as many updates as that took.
  if (count < options.look_past_below) {
    const PowerPair pair = next(Matrix(1, size), std::max<Index>(last_updates, 20), true);
    record(std::min(pair.value + pair.residual, found.values.back()), pair.residual);
  }
  found.vectors.resize(count, size);
  sort_by_value(found);
  return found;
}

}  // namespace rankfold
