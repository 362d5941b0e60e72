#include "rankfold/projection.hpp"

#include <atomic>
#include <stdexcept>

#include "dense/products.hpp"
#include "kernels/dispatch.hpp"
#include "runtime/progress.hpp"
#include "runtime/team.hpp"

namespace rankfold {
namespace {

// A score is the sum, in order, of dot products over stretches of this many features. That alone
// fixes its rounding, whatever the batch, the layout or the threads.
template <class T>
constexpr Index kStretch = 4096 / sizeof(T);

template <class T, class A, class B>
void require_shapes(View<const T> components, View<A> rows, View<B> scores) {
  if (rows.cols != components.cols || scores.cols != components.rows || rows.rows != scores.rows ||
      rows.cols == 0 || (components.col_stride != 1 && rows.cols > 1)) {
    throw std::invalid_argument("The shapes of the rows, the scores and the components disagree.");
  }
}

// Returns whether all scores are finite. x - x is zero just if x is, and the bits of those
// differences can be gathered with no branch.
template <class T, class Data>
bool store_scores(const T* sums, const T* whitening, View<Data> scores) {
  if (!whitening && scores.col_stride == 1 && scores.row_stride == scores.cols) {
    scores = row_major(scores.data, 1, scores.rows * scores.cols);
  }
  std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t> bits, gathered = 0;
  for (Index i = 0; i < scores.rows; ++i, sums += scores.cols) {
    for (Index j = 0; j < scores.cols; ++j) {
      scores(i, j) = Data(whitening ? sums[j] * whitening[j] : sums[j]);
      const T difference = sums[j] - sums[j];
      std::memcpy(&bits, &difference, sizeof bits);
      gathered |= bits;
    }
  }
  return gathered << 1 == 0;
}

// `packed` has room for one stretch of each row, and `sums` for all the scores.
template <class T, class Data>
bool project_block(const Projection<T>& onto, View<const Data> rows, View<Data> scores, T* packed,
                   Index packed_stride, T* sums, kernels::Lookahead ahead) {
  const auto& kernel = kernels::typed<T>();
  const View<const T> axes = onto.components;
  for (Index j = 0; j < rows.cols; j += kStretch<T>) {
    const Index width = std::min(kStretch<T>, rows.cols - j);
    const kernels::Affine<T> centring{onto.mean + j, onto.inverse_scale + j, onto.mean_residue + j,
                                      nullptr};
    kernels::pack(kernels::Pack<Data, T>{&rows(0, j), rows.rows, width, rows.row_stride,
                                         rows.col_stride, centring, false, packed, packed_stride,
                                         kernel.panel_width});
    kernel.dots({rows.rows, axes.rows, width, packed, packed_stride, axes.data + j, axes.row_stride,
                 sums, axes.rows, j > 0},
                ahead);
  }
  return store_scores(sums, onto.whitening, scores);
}

template <class T, class Data>
bool project_row(const Projection<T>& onto, View<const Data> row, View<Data> scores) {
  constexpr Index kScores = 256;
  alignas(64) T packed[kStretch<T>], sums[kScores];
  bool finite = true;
  for (Index first = 0; first < scores.cols; first += kScores) {
    const Index count = std::min(kScores, scores.cols - first);
    Projection<T> part = onto;
    part.components = onto.components.row_range(first, count);
    if (part.whitening) part.whitening += first;
    finite &= project_block(part, row, scores.col_range(first, count), packed, 0, sums, {});
  }
  return finite;
}

template <class T, class Data>
bool project_batch(Projection<T> onto, View<const Data> rows, View<Data> scores) {
  const Index d = rows.cols, k = scores.cols;
  const Index stride = padded_stride(std::min(d, kStretch<T>), sizeof(T));
  // Blocks fit the first-level cache, unless long runs down the columns or reuse of large
  // components matter more.
  const bool streams = rows.col_stride == 1 && k * d * Index(sizeof(T)) <= 128 * 1024;
  const Index block_rows = std::min(
      rows.rows, streams ? 12 * std::max<Index>(1, 1024 / (stride * Index(sizeof(T)))) : 96);

  Buffer<T> aligned;  // a load that straddles two cache lines costs double
  if (rows.rows >= 64) {
    const Index aligned_stride = padded_stride(d, sizeof(T));
    aligned = Buffer<T>(k, aligned_stride);
    for (Index i = 0; i < k; ++i) {
      std::copy_n(onto.components.row(i), d, aligned.data() + i * aligned_stride);
    }
    onto.components = {aligned.data(), k, d, aligned_stride, 1};
  }

  const Table table(rows);
  const double flops_per_row = 2 * double(d + 16) * double(k + 8);
  const Index chunk_rows = round_up(1 + Index(2e7 / flops_per_row), block_rows);
  const Team team(divide_up(rows.rows, chunk_rows), flops_per_row * double(rows.rows));
  const Index scratch_size = round_up(block_rows * (stride + k), 16);
  const Buffer<T> scratch(team.size(), scratch_size);
  std::atomic<bool> finite{true};
  team.run([&](Index task, int member) {
    T* packed = scratch.data() + member * scratch_size;
    const Range chunk = table.all_rows().from(task * chunk_rows, chunk_rows);
    for (Index start = chunk.first; start < chunk.end(); start += block_rows) {
      const Range block = chunk.from(start, block_rows);
      const double fmas = double(block.count * d * k) * sizeof(T) / sizeof(double);
      if (!project_block(onto, rows.row_range(start, block.count),
                         scores.row_range(start, block.count), packed, stride,
                         packed + block_rows * stride,
                         table.lookahead(chunk.from(block.end(), block_rows), {0, d}, fmas))) {
        finite = false;
      }
    }
    report_progress(double(chunk.end()) / double(rows.rows));
  });
  return finite;
}

template <class T, class Data>
bool project_rows(const Projection<T>& onto, View<const Data> rows, View<Data> scores) {
  require_shapes(onto.components, rows, scores);
  if (rows.rows == 0) return true;
  return rows.rows == 1 ? project_row(onto, rows, scores) : project_batch(onto, rows, scores);
}

template <class T, class Data>
void unproject_rows(const Projection<T>& from, View<const Data> scores, View<Data> rows) {
  require_shapes(from.components, rows, scores);
  const Index d = rows.cols, k = scores.cols;
  const Matrix axes = Matrix::uninitialised(k, d);
  Values scales(d), spreads(k, 1.0);
  for (Index j = 0; j < d; ++j) scales[j] = 1 / double(from.inverse_scale[j]);
  for (Index i = 0; i < k; ++i) {
    std::copy_n(from.components.row(i), d, axes.row(i));
    if (from.whitening) spreads[i] = from.whitening[i] == 0 ? 0 : 1 / double(from.whitening[i]);
  }
  const Index block_rows = std::min(rows.rows, 8 * std::clamp<Index>(4096 / d, 8, 64));
  if (block_rows == 0) return;
  const Team team(divide_up(rows.rows, block_rows), 2 * double(rows.rows * d) * double(k + 16));
  const Matrix unwhitened = Matrix::uninitialised(team.size() * block_rows, k);
  const Matrix centred = Matrix::uninitialised(team.size() * block_rows, d);
  team.run([&](Index task, int member) {
    const Range block = Range{0, rows.rows}.from(task * block_rows, block_rows);
    const Span z = unwhitened.row_range(member * block_rows, block.count);
    const Span x = centred.row_range(member * block_rows, block.count);
    for (Index i = 0; i < block.count; ++i) {
      for (Index j = 0; j < k; ++j) z.row(i)[j] = scores(block.first + i, j) * spreads[j];
    }
    multiply(z, axes, x);
    for (Index i = 0; i < block.count; ++i) {
      for (Index j = 0; j < d; ++j) {
        rows(block.first + i, j) =
            Data((x.row(i)[j] + from.mean_residue[j]) * scales[j] + from.mean[j]);
      }
    }
  });
}

}  // namespace

bool project(const Projection<float>& onto, View<const float> rows, View<float> scores) {
  return project_rows(onto, rows, scores);
}
bool project(const Projection<double>& onto, View<const float> rows, View<float> scores) {
  return project_rows(onto, rows, scores);
}
bool project(const Projection<double>& onto, View<const double> rows, View<double> scores) {
  return project_rows(onto, rows, scores);
}

void unproject(const Projection<float>& from, View<const float> scores, View<float> rows) {
  unproject_rows(from, scores, rows);
}
void unproject(const Projection<double>& from, View<const float> scores, View<float> rows) {
  unproject_rows(from, scores, rows);
}
void unproject(const Projection<double>& from, View<const double> scores, View<double> rows) {
  unproject_rows(from, scores, rows);
}

}  // namespace rankfold
