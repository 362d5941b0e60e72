#include "solvers/iterative/lanczos.hpp"

#include <numeric>

#include "solvers/iterative/krylov_space.hpp"

namespace rankfold {
namespace {

// A run works in stages. Each starts from fresh random vectors, orthogonal to those that earlier
// stages locked, and ends early for one of two reasons:
//  - a value repeats as often as the block is wide, so more copies may be hidden from this stage;
//  - the remaining values are so far below the stage's largest that its rounding would swamp them.
class Lanczos {
 public:
  Lanczos(SymmetricOperator& op, FunctionRef<LanczosGoal(const Values&)> goal,
          const LanczosOptions& options)
      : op_(op),
        choose_goal_(goal),
        goal_(goal({})),
        options_(options),
        space_(op, options.block, options.seed) {}

  RitzPairs run() {
    for (double unchecked_flops = 0;;) {
      unchecked_flops += space_.extend();
      const bool out_of_passes = ++result_.passes >= options_.max_passes;
      const bool full = space_.size() + options_.block > capacity();
      if (!full && !out_of_passes && !space_.is_complete() &&
          unchecked_flops < 2 * space_.ritz_flops(needed() + 1)) {
        continue;
      }
      unchecked_flops = 0;
      const Index kept_on_restart = (2 * needed() + capacity()) / 3;
      measure(space_.is_complete() ? space_.size() : full ? kept_on_restart : needed() + 1);

      const Index available = count_of(ritz_.values), ready = std::min(needed(), trusted_count());
      const Index leading = converged_count(ready);
      const bool settled = leading == ready, swamped = ready < std::min(needed(), available);
      const Index copies_end = settled ? end_of_hidden_copies(ready) : 0;
      result_.converged = settled && ready == needed() && copies_end == 0 && next_value_known();
      if (result_.converged || (out_of_passes && available >= needed())) return finish();
      // Another stage is then certain, so a giant, such as an uncentred mean, is locked at once.
      const bool has_giants =
          swamped && space_.locked() == 0 && ritz_.values[leading] < 1e-2 * ritz_.values[0];
      if (copies_end > 0 || (swamped && settled) || has_giants) {
        lock(copies_end > 0 ? copies_end : leading);
        space_.start_stage();
      } else if (full && space_.size() + options_.block > capacity()) {
        space_.restart(ritz_);
      }
    }
  }

 private:
  Index needed() const { return std::max<Index>(0, goal_.count - space_.locked()); }
  Index capacity() const { return 2 * needed() + std::max<Index>(160, 4 * options_.block); }
  bool looks_past() const { return goal_.count < options_.look_past_below; }

  void measure(Index count) {
    ritz_ = space_.ritz(count);
    Values values = result_.values;
    values.insert(values.end(), ritz_.values.begin(), ritz_.values.end());
    goal_ = choose_goal_(values);
    const double level = rounding_level(op_.size());
    norm_ = std::max(norm_, ritz_.norm);
    stage_rounding_ = level * (op_.is_factored() ? ritz_.norm : norm_);
    floor_ = op_.is_factored() ? factored_rounding(op_.size(), norm_, ritz_.norm) : stage_rounding_;
  }

  double allowed_residual(Index i) const {
    return std::max(goal_.tolerance * std::abs(ritz_.values[i]), floor_ / 8);
  }

  // How many leading values this stage can give accurately.
  Index trusted_count() const {
    const Values& values = ritz_.values;
    if (!op_.is_factored() || values[0] <= 4 * floor_) return count_of(values);
    double least = 1e-3 * values[0];
    if (goal_.tolerance > 0) least = std::min(least, 10 * stage_rounding_ / goal_.tolerance);
    return std::count_if(values.begin(), values.end(), [&](double x) { return x >= least; });
  }

  Index converged_count(Index most) const {
    Index count = 0;
    while (count < most && ritz_.residuals[count] <= allowed_residual(count)) ++count;
    return count;
  }

  // The end of the first cluster, among the ready values, that fills a block; or 0.
  Index end_of_hidden_copies(Index ready) const {
    if (space_.is_complete()) return 0;
    const Values& values = ritz_.values;
    for (Index first = 0, end = 1; end <= ready && end < count_of(values); ++end) {
      if (values[end - 1] - values[end] <= 16 * allowed_residual(end - 1)) continue;
      if (end - first >= options_.block && (end < needed() || looks_past())) return end;
      first = end;
    }
    return 0;
  }

  // Beside converged pairs, a copy of the last would have surfaced too, so a clear gap suffices.
  bool next_value_known() const {
    const Index next = needed();
    if (!looks_past()) return true;
    if (next >= count_of(ritz_.values)) return false;
    const double gap = next > 0 ? ritz_.values[next - 1] - ritz_.values[next] : 0;
    return ritz_.residuals[next] <= std::max(allowed_residual(next), gap / 10);
  }

  void record(Index count) {
    for (Index i = 0; i < count; ++i) {
      result_.values.push_back(ritz_.values[i]);
      result_.residuals.push_back(ritz_.residuals[i]);
      result_.rounding.push_back(stage_rounding_);
    }
  }

  void lock(Index count) {
    record(count);
    space_.lock(ritz_, count);
  }

  // Copies found in different stages may be out of order by a rounding error.
  RitzPairs finish() {
    const Index last = needed();
    record(std::min(last + looks_past(), count_of(ritz_.values)));
    space_.lock(ritz_, last);
    result_.vectors = Matrix(space_.locked_vectors());
    sort_by_value(result_);
    result_.vectors.resize(goal_.count, op_.size());
    return std::move(result_);
  }

  SymmetricOperator& op_;
  FunctionRef<LanczosGoal(const Values&)> choose_goal_;
  LanczosGoal goal_;
  LanczosOptions options_;
  KrylovSpace space_;
  RitzEstimates ritz_;
  double norm_ = 0;            // of the whole operator
  double stage_rounding_ = 0;  // of this stage's Ritz values
  double floor_ = 0;           // of this stage's products with the operator
  RitzPairs result_;
};

}  // namespace

void sort_by_value(RitzPairs& pairs) {
  const Index count = pairs.vectors.rows();
  if (std::is_sorted(pairs.values.rend() - count, pairs.values.rend())) return;
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  const RitzPairs found{pairs.values, pairs.residuals, pairs.rounding,
                        Matrix(pairs.vectors.span())};
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return found.values[a] > found.values[b]; });
  for (Index i = 0; i < count; ++i) {
    pairs.values[i] = found.values[order[i]];
    pairs.residuals[i] = found.residuals[order[i]];
    pairs.rounding[i] = found.rounding[order[i]];
    copy(found.vectors.row_range(order[i], 1), pairs.vectors.row_range(i, 1));
  }
}

RitzPairs lanczos(SymmetricOperator& op, FunctionRef<LanczosGoal(const Values&)> goal,
                  const LanczosOptions& options) {
  return Lanczos(op, goal, options).run();
}

}  // namespace rankfold
