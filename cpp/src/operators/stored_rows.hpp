#pragma once

#include <optional>

#include "dense/table.hpp"

namespace rankfold {

// Products with a mapped table that never pack it. The table is
//   A = diag(a) (X - shift) diag(b) - p q',
// so only the shift has to meet each entry of X: the rest is applied to vectors and scores. No
// entry of X is nearer its mean than the shift is, so p q' cancels nothing that matters.
class StoredRows {
 public:
  // Unless the rows are strided, or a factor would take a vector out of range.
  static std::optional<StoredRows> of(const Table& table);

  // At most kFewVectors, for the calls that follow.
  void set_vectors(ConstSpan vectors);

  Matrix empty_sum() const;

  // `scores` has room for kFewVectors per row.
  void add_block(Range rows, double* scores, Span sum, kernels::Lookahead& ahead) const;

  // A'A v, from the sum over all rows.
  void finish(ConstSpan sum, Span images) const;

 private:
  struct Side {
    const double *factor, *residue;  // null for ones
    double factor_at(Index i) const { return factor ? factor[i] : 1; }
    double residue_at(Index i) const { return residue ? residue[i] : 1; }
  };

  explicit StoredRows(const Table& table);

  Table table_;
  Side down_, across_;                    // (a, p) and (b, q)
  Matrix vectors_;                        // diag(b) v
  double offsets_[kernels::kFewVectors];  // q'v
};

}  // namespace rankfold
