// Means and scatter in one pass, with each column in a unit of its own.
#pragma once

#include <optional>

#include "dense/scatter.hpp"
#include "operators/centring.hpp"

namespace rankfold {

struct Moments {
  Centring frame;              // its residue is the mean's distance from the shift
  Values squares;              // about the mean, in the frame; zero for a constant column
  Values squares_about_shift;  // with a scatter, what was summed: the scale of its rounding
  Matrix scatter;              // about the mean, in the frame; empty unless asked for
  double rounding;             // as in Scatter
  Precision tiles;
};

[[noreturn]] void refuse_range(Index column);

// With `tiles`, also the scatter matrix. float32 tiles give way to float64 on data beyond their
// range. Without `centre`, the mean counts as zero. Throws NonFiniteInput.
Moments moments(const Table& table, const SampleWeights& weights, bool centre,
                std::optional<Precision> tiles);

}  // namespace rankfold
