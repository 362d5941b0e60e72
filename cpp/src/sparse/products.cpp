#include "sparse/products.hpp"

#include "kernels/dispatch.hpp"
#include "runtime/range.hpp"
#include "runtime/team.hpp"

namespace rankfold {
namespace {

using kernels::kSparseWidth;

// One of `parts` runs of lines with about equal numbers of entries.
template <class I>
Range balanced_part(const kernels::SparseLines<I>& a, Index which, Index parts) {
  const auto boundary = [&](Index p) {
    if (p == parts) return a.count;
    const I entry = I(double(a.starts[a.count]) * double(p) / double(parts));
    return Index(std::lower_bound(a.starts, a.starts + a.count, entry) - a.starts);
  };
  return {boundary(which), boundary(which + 1) - boundary(which)};
}

// Calls use(lines, position) on stretches short enough to stay in cache and to be interrupted.
template <class I, class Use>
void for_each_stretch(const kernels::SparseLines<I>& a, Range lines, Index most, Use use) {
  for (Index first = lines.first; first < lines.end(); first += most) {
    checkpoint();
    const Range stretch = lines.from(first, most);
    use(kernels::SparseLines<I>{a.starts + first, a.indices, a.values, stretch.count}, stretch);
  }
}

// Up to kSparseWidth vectors, with their entries side by side.
void interleave(ConstSpan vectors, Span lanes) {
  if (vectors.rows < kSparseWidth) fill(lanes, 0);
  copy(vectors.transposed(), lanes.col_range(0, vectors.rows));
}

constexpr Index kStretchLines = 256;

}  // namespace

template <class I>
void sparse_gather(const kernels::SparseLines<I>& a, ConstSpan vectors, Span images) {
  const Index entries = a.starts[a.count], parts = count_parts(entries + a.count, 1 << 15, 256);
  const Matrix source = Matrix::uninitialised(vectors.cols, kSparseWidth);
  for (Index first = 0; first < vectors.rows; first += kSparseWidth) {
    const Index width = std::min(kSparseWidth, vectors.rows - first);
    interleave(vectors.row_range(first, width), source);
    Team(parts, 100 * double(entries + a.count)).run([&](Index task, int) {
      alignas(64) double sums[kStretchLines * kSparseWidth];
      for_each_stretch(a, balanced_part(a, task, parts), kStretchLines, [&](auto lines, Range at) {
        kernels::sparse<I>().gather(lines, source.row(0), sums);
        copy(ConstSpan{sums, width, at.count, 1, kSparseWidth},
             images.block(first, at.first, width, at.count));
      });
    });
  }
}

template <class I>
void sparse_scatter(const kernels::SparseLines<I>& a, ConstSpan vectors, Span images) {
  // Each part sums into an array of its own, which must be small beside its entries.
  const Index entries = a.starts[a.count], length = images.cols;
  const Index parts = count_parts(entries, std::max<Index>(1 << 15, 24 * length), 64);
  const Team team(parts, 100 * double(entries));
  const Matrix partial(team.size() * length, kSparseWidth);
  for (Index first = 0; first < vectors.rows; first += kSparseWidth) {
    const Index width = std::min(kSparseWidth, vectors.rows - first);
    const Matrix total(parts > 1 ? length : 0, kSparseWidth);
    team.run_and_merge(
        [&](Index task, int member) {
          alignas(64) double lanes[kStretchLines * kSparseWidth];
          std::fill_n(partial.row(member * length), length * kSparseWidth, 0.0);
          for_each_stretch(
              a, balanced_part(a, task, parts), kStretchLines, [&](auto lines, Range at) {
                interleave(vectors.block(first, at.first, width, at.count),
                           row_major(lanes, at.count, kSparseWidth));
                kernels::sparse<I>().scatter(lines, lanes, partial.row(member * length));
              });
        },
        [&](Index, int member) {
          double *target = total.row(0), *source = partial.row(member * length);
          for (Index j = 0; j < total.rows() * kSparseWidth; ++j) target[j] += source[j];
        });
    copy((parts > 1 ? total : partial).block(0, 0, length, width).transposed(),
         images.row_range(first, width));
  }
}

template void sparse_gather(const kernels::SparseLines<std::int32_t>&, ConstSpan, Span);
template void sparse_gather(const kernels::SparseLines<std::int64_t>&, ConstSpan, Span);
template void sparse_scatter(const kernels::SparseLines<std::int32_t>&, ConstSpan, Span);
template void sparse_scatter(const kernels::SparseLines<std::int64_t>&, ConstSpan, Span);

}  // namespace rankfold
