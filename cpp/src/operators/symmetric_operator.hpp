#pragma once

#include "dense/matrix.hpp"
#include "dense/products.hpp"

namespace rankfold {

// All that an iterative solver knows of a symmetric matrix.
class SymmetricOperator {
 public:
  virtual ~SymmetricOperator() = default;

  virtual Index size() const = 0;
  virtual void apply(ConstSpan vectors, Span images) = 0;
  virtual double flops_per_vector() const = 0;

  // Whether it is applied as A'(A v). Rounding in a direction of singular value s is then
  // eps * s1 * s, not eps * s1^2, so small values can be found once the large ones are deflated.
  virtual bool is_factored() const = 0;
};

// That rounding, for a factored operator with this largest eigenvalue, in a direction of `value`.
inline double factored_rounding(Index size, double largest, double value) {
  const double level = rounding_level(size);
  return level * (std::sqrt(largest) * std::sqrt(value) + level * largest);
}

class SymmetricMatrixOperator final : public SymmetricOperator {
 public:
  explicit SymmetricMatrixOperator(ConstSpan matrix) : matrix_(matrix) {}

  Index size() const override { return matrix_.rows; }
  void apply(ConstSpan vectors, Span images) override;
  double flops_per_vector() const override { return 2 * double(size()) * double(size()); }
  bool is_factored() const override { return false; }

 private:
  ConstSpan matrix_;
};

}  // namespace rankfold
