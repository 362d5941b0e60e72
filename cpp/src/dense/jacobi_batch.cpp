#include "dense/jacobi_batch.hpp"

#include "kernels/dispatch.hpp"

namespace rankfold {
namespace {

// Measured crossovers.
constexpr Index kMostColumns = 22;
constexpr Index kMostEntries = 2048;
constexpr Index kMostColumnsForValues = 20;
constexpr Index kMostCompleted = 6;
constexpr Index kMostEntriesAcrossLanes = 400;

// Takes from x its part along the basis, twice, and normalises the rest unless little is left.
bool make_orthonormal_to(ConstSpan basis, Span x) {
  double unit = normalising_factor(largest_magnitude(x));
  for (int pass = 0; pass < 2; ++pass) {
    for (Index j = 0; j < basis.cols; ++j) {
      double overlap = 0;
      for (Index i = 0; i < x.rows; ++i) overlap += basis(i, j) * x(i, 0);
      for (Index i = 0; i < x.rows; ++i) x(i, 0) -= overlap * basis(i, j);
    }
    double squares = 0;
    for (Index i = 0; i < x.rows; ++i) squares += (unit * x(i, 0)) * (unit * x(i, 0));
    if (squares < 1e-8) return false;
    const double inverse = 1 / std::sqrt(squares);
    for (Index i = 0; i < x.rows; ++i) x(i, 0) = x(i, 0) * unit * inverse;
    unit = 1;
  }
  return true;
}

// Some coordinate axis has at least 1 / rows of its square outside the basis.
void start_on_freest_axis(ConstSpan basis, Span x) {
  Index freest = 0;
  double least = HUGE_VAL;
  for (Index i = 0; i < x.rows; ++i) {
    double inside = 0;
    for (Index j = 0; j < basis.cols; ++j) inside += basis(i, j) * basis(i, j);
    if (inside < least) least = inside, freest = i;
  }
  for (Index i = 0; i < x.rows; ++i) x(i, 0) = i == freest;
}

}  // namespace

bool JacobiBatch::suits(const SvdShape& shape) {
  const Index vectors = std::max(shape.left, shape.right);
  return shape.rank() > 0 && shape.rank() <= (vectors ? kMostColumns : kMostColumnsForValues) &&
         shape.rows * shape.cols <= kMostEntries && vectors - shape.rank() <= kMostCompleted;
}

JacobiBatch::JacobiBatch(const SvdShape& shape, Index count) : wide_(shape.rows < shape.cols) {
  const SvdShape tall = wide_ ? shape.transposed() : shape;
  const Index m = tall.rows, n = tall.cols, width = kernels::active().lanes;
  const bool across = 2 * count > width && (m + n) * n <= kMostEntriesAcrossLanes;
  lanes_ = across ? width : 1;
  long_vectors_ = tall.left;
  const Index unit = across ? 1 : width, length = round_up(m, unit);
  const Index stride = (length + round_up(tall.right, unit)) * lanes_;
  const Index size = std::max(n, long_vectors_) * stride;
  storage_ = Buffer<double>(size + n * lanes_);
  std::fill_n(storage_.data(), size, 0.0);
  job_ = {storage_.data(), n, stride, m, tall.right ? length : 0, storage_.data() + size};
}

std::optional<double> JacobiBatch::normalise(Index lane) const {
  const Span columns = entries(lane, 0, job_.length, job_.count).transposed();
  double total = 0;  // within a small factor of the largest entry, and NaN if one is
  for (Index j = 0; j < columns.rows; ++j) {
    double sum = 0;
    for (Index i = 0; i < columns.cols; ++i) sum += std::abs(columns(j, i));
    total += sum;
  }
  if (total > 0x1p-10 && total < 0x1p40) return 1;
  if (std::isinf(total)) total = largest_magnitude(columns);
  if (!std::isfinite(total)) {
    fill(columns, 0);
    return std::nullopt;
  }
  const double unit = normalising_factor(total);
  for (Index j = 0; j < columns.rows; ++j) {
    for (Index i = 0; i < columns.cols; ++i) columns(j, i) *= unit;
  }
  return unit;
}

void JacobiBatch::run() const {
  const kernels::Kernels& kernel = kernels::active();
  lanes_ > 1 ? kernel.jacobi_across_lanes(job_) : kernel.jacobi_of_one(job_);
}

SvdView JacobiBatch::factors(Index lane) {
  Index normalised = 0;
  for (Index j = 0; j < job_.count; ++j) {
    values_[j] = job_.norms[j * lanes_ + lane];
    // Columns below the floor are not told apart, so their norms may be in any order.
    if (j > 0) values_[j] = std::min(values_[j], values_[j - 1]);
    normalised += values_[j] > kernels::kJacobiFloor;
  }
  const Span u = entries(lane, 0, job_.length, long_vectors_);
  for (Index j = normalised; j < u.cols; ++j) {
    const Span basis = u.col_range(0, j), x = u.col_range(j, 1);
    if (j < job_.count && make_orthonormal_to(basis, x)) continue;
    start_on_freest_axis(basis, x);
    make_orthonormal_to(basis, x);
  }
  const Span v = entries(lane, job_.rotations, job_.count, job_.rotations ? job_.count : 0);
  const SvdView tall{u, values_, v.transposed()};
  return wide_ ? tall.transposed() : tall;
}

}  // namespace rankfold
