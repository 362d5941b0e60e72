#pragma once

#include <optional>

#include "sparse/centred_lines.hpp"

namespace rankfold {

// Products with a standardised sparse table, A = diag(r) X diag(factor) - r m'. The stored arrays
// are read in place, unless a column is offset or a factor could take a vector out of range.
class CentredSparse {
 public:
  CentredSparse(const SparseTable& table, const Standardisation& map);

  // Takes vectors of one side to the other.
  void product(Side from, ConstSpan vectors, Span images) const;

 private:
  // A = diag(samples.scale) X diag(features.scale) - samples.mean features.mean'. Null is ones.
  struct Terms {
    const double *scale = nullptr, *mean = nullptr;
  };

  SparseTable table_;
  std::optional<CentredLines> copy_;
  Values means_;
  Terms features_, samples_;
};

}  // namespace rankfold
