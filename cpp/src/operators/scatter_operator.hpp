#pragma once

#include "dense/table.hpp"
#include "operators/symmetric_operator.hpp"

namespace rankfold {

// v -> A'(A v), with both products taken on each block of rows while it is in cache.
class ScatterOperator final : public SymmetricOperator {
 public:
  explicit ScatterOperator(const Table& table) : table_(table) {}

  Index size() const override { return table_.cols(); }
  void apply(ConstSpan vectors, Span images) override;
  double flops_per_vector() const override { return 4 * double(table_.rows()) * double(size()); }
  bool is_factored() const override { return true; }

  // The sum of squares of A - A V'V for orthonormal rows V, free of cancellation.
  double squares_outside(ConstSpan basis);

 private:
  struct Scratch {
    Matrix block, scores, sum;
  };

  // For each block B of rows and its scores B V', `use` adds to a sum of the shape of `total`.
  template <class Use>
  void sum_over_blocks(ConstSpan vectors, Span total, Use use);

  Table table_;
  std::vector<Scratch> scratch_;  // kept between passes
};

}  // namespace rankfold
