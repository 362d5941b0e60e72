// Power iteration for one vector, beside those already found.
#pragma once

#include "dense/matrix.hpp"
#include "runtime/function_ref.hpp"

namespace rankfold {

// The projector that takes x to x - r (l . x) for each pair in turn, with l . r = 1.
class Deflation {
 public:
  void add(const double* right, const double* left, Index size);
  void apply(double* x) const;
  void apply_transposed(double* x) const;

 private:
  std::vector<Values> rights_, lefts_;
};

struct PowerStop {
  FunctionRef<double(double value)> accepted;  // the residual that counts as converged
  // Going on to this lower one, while the residual still falls, readies a vector for deflation.
  FunctionRef<double(double value)> aim;
  Index max_updates;
  // Whether the residual is that of the deflated operator, which is free of the rounding that
  // larger values leave in a product.
  bool deflated_residual;
};

struct PowerPair {
  double value, residual;  // the Rayleigh quotient, and |A v - value v|
  Index updates;
  bool converged;
};

// v <- deflate(A v) / norm, from the vector given, which is normalised first.
PowerPair power_method(FunctionRef<void(ConstSpan, Span)> apply, FunctionRef<void(double*)> deflate,
                       Span vector, const PowerStop& stop);

}  // namespace rankfold
