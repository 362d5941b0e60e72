#pragma once

#include <utility>

#include "dense/table.hpp"
#include "operators/sample_weights.hpp"

namespace rankfold {

// The arrays of the map x -> ((x - shift) * factor - residue) * sqrt(weight).
class Centring {
 public:
  explicit Centring(Index features) : shift(features), factor(features), residue(features) {}

  // The table through this map, ready to be packed in `tiles` or in float64. It borrows from this.
  Table apply(const Table& table, const SampleWeights& weights, Precision tiles) {
    const kernels::Affine<double> wide{shift.data(), factor.data(), residue.data(),
                                       weights.roots.empty() ? nullptr : weights.roots.data()};
    if (tiles == Precision::float64) return table.mapped(wide);
    narrow_.clear();
    for (const Values* part :
         {&std::as_const(shift), &std::as_const(factor), &std::as_const(residue), &weights.roots}) {
      narrow_.insert(narrow_.end(), part->begin(), part->end());
    }
    const float* first = narrow_.data();
    const Index d = count_of(shift);
    return table.mapped(wide,
                        {first, first + d, first + 2 * d, wide.weight ? first + 3 * d : nullptr});
  }

  Values shift;  // a number of the table's own precision
  Values factor;
  Values residue;

 private:
  std::vector<float> narrow_;
};

// The nearest number that the table could store.
inline double as_stored(double value, const Table& table) {
  return table.precision() == Precision::float32 ? double(float(value)) : value;
}

}  // namespace rankfold
