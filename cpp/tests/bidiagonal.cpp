// Divide and conquer on its own: through svd(), a stall would pass unseen, since Eigen takes over.
#include "dense/reductions/bidiagonal.hpp"

#include "check.hpp"
#include "dense/products.hpp"
#include "dense/random.hpp"

using namespace rankfold;
using namespace tests;

namespace {

// Entry i of the sequence diagonal[0], above[0], diagonal[1], ...
using Family = double (*)(Index i, Index count, Random& random);

const Family kFamilies[] = {
    [](Index, Index, Random& random) { return random.uniform(); },
    [](Index, Index, Random&) { return 1.0; },
    // Exact zeros; nearly the identity; graded; of any magnitude.
    [](Index, Index, Random& random) { return std::trunc(2 * random.uniform()); },
    [](Index i, Index, Random& random) { return i % 2 ? 4e-15 * random.uniform() : 1; },
    [](Index i, Index count, Random&) { return std::pow(1e-40, double(i) / double(count)); },
    [](Index, Index, Random& random) { return std::pow(1e-20, std::abs(random.uniform())); },
    // Copies of one block, joined weakly or very weakly: their values come in tight clusters.
    [](Index i, Index, Random&) {
      return i % 14 == 13 ? 1e-8 : i % 2 ? 1 : std::abs(i % 14 - 6.5);
    },
    [](Index i, Index, Random&) { return i % 6 == 5 ? 1e-14 : 1.0; },
};

bool agree(const Matrix& a, const Matrix& b, double tolerance) {
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j < a.cols(); ++j) {
      if (!near(a(i, j), b(i, j), tolerance)) return false;
    }
  }
  return true;
}

void check_factors(const Bidiagonal& b) {
  const Index size = count_of(b.diagonal);
  const Matrix left(size, size), right(size, size), dense(size, size);
  const std::optional<Values> values = bidiagonal_svd(b, left, right);
  const std::optional<Values> alone = bidiagonal_svd(b, {}, {});
  CHECK(values && alone);
  const double rounding = 2 * rounding_level(size), allowed = rounding * values->front();
  for (const Matrix* side : {&left, &right}) {
    CHECK(agree(product(*side, side->span().transposed()), Matrix::identity(size), rounding));
  }
  for (Index i = 0; i < size; ++i) {
    CHECK(near((*alone)[i], (*values)[i], allowed));
    scale(right.row(i), size, (*values)[i]);
    dense(i, i) = b.diagonal[i];
    if (i + 1 < size) dense(i, i + 1) = b.above[i];
  }
  CHECK(agree(product(left.span().transposed(), right), dense, allowed));
}

}  // namespace

TEST(hard_bidiagonal_matrices_get_orthogonal_factors_that_reproduce_them) {
  Random random;
  for (const Family entry : kFamilies) {
    for (Index size = 1; size < 200; size += 1 + size / 3) {
      Bidiagonal b{Values(size), Values(size)};
      for (Index i = 0; i < 2 * size - 1; ++i) {
        (i % 2 ? b.above : b.diagonal)[i / 2] = entry(i, 2 * size, random);
      }
      check_factors(b);
    }
  }
}
