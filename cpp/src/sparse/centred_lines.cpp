#include "sparse/centred_lines.hpp"

#include <numeric>

#include "runtime/progress.hpp"

namespace rankfold {
namespace {

// A mean of this many deviations cancels four bits of a square, and leaves at most one entry in
// seventeen to be zero.
constexpr double kOffsetDeviations = 4;

constexpr Index kDenseBlockEntries = 1 << 21;

}  // namespace

bool is_offset_column(const Standardisation& map, Index column) {
  return map.affine.factor[column] != 0 &&
         std::abs(map.affine.shift[column]) > kOffsetDeviations * map.deviations[column];
}

CentredLines::CentredLines(const SparseTable& table, const Standardisation& map, Side across) {
  const auto [shift, factor, residue, weight] = map.affine;
  const Index n = table.rows(), d = table.cols();
  Values roots = weight ? Values(weight, weight + n) : Values(n, 1.0), means(d);
  std::vector<Index> offset_columns, slots(d, -1);
  for (Index j = 0; j < d; ++j) {
    if (is_offset_column(map, j)) {
      slots[j] = count_of(offset_columns);
      offset_columns.push_back(j);
    } else {
      means[j] = shift[j] * factor[j] + residue[j];
    }
  }

  // Calls put(line, index, value) for each entry of B.
  const Matrix whole(count_of(offset_columns), n);
  const auto for_each_of_b = [&, map = map.affine](auto put) {
    const auto place = [&](Index i, Index j, double value) {
      if (roots[i] == 0 || map.factor[j] == 0) return;
      across == Side::features ? put(i, j, value * roots[i]) : put(j, i, value * roots[i]);
    };
    table.for_each_entry([&](Index i, Index j, double value) {
      slots[j] < 0 ? place(i, j, value * map.factor[j]) : void(whole(slots[j], i) = value);
    });
    for (const Index j : offset_columns) {
      const double* column = whole.row(slots[j]);
      for (Index i = 0; i < n; ++i) {
        place(i, j, (column[i] - map.shift[j]) * map.factor[j] - map.residue[j]);
      }
    }
  };
  starts_.resize(table.size(opposite(across)) + 1);
  for_each_of_b([&](Index line, Index, double) { ++starts_[line + 1]; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  require_memory(double(starts_.back()) * (sizeof(std::int64_t) + sizeof(double)));
  indices_.resize(starts_.back());
  values_.resize(starts_.back());
  std::vector<std::int64_t> next = starts_;
  for_each_of_b([&](Index line, Index index, double value) {
    indices_[next[line]] = index;
    values_[next[line]++] = value;
  });
  line_factors = std::move(roots);
  pattern = std::move(means);
  if (across == Side::samples) std::swap(line_factors, pattern);
  sort_lines();
}

void CentredLines::sort_lines() {
  std::vector<std::pair<std::int64_t, double>> entries;
  for (Index line = 0; line < count_of(line_factors); ++line) {
    const Index first = starts_[line], end = starts_[line + 1];
    if (std::is_sorted(indices_.begin() + first, indices_.begin() + end)) continue;
    entries.clear();
    for (Index p = first; p < end; ++p) entries.emplace_back(indices_[p], values_[p]);
    std::sort(entries.begin(), entries.end());
    for (Index p = first; p < end; ++p) std::tie(indices_[p], values_[p]) = entries[p - first];
  }
}

void CentredLines::for_each_dense_block(Index least_lines, FunctionRef<void(Span)> visit) const {
  const Index count = count_of(line_factors), width = length();
  const Index height = std::min(count, std::max(least_lines, kDenseBlockEntries / width));
  const Matrix block = Matrix::uninitialised(height, width);
  for (Index line = 0, filled = 0; line < count; ++line) {
    if (starts_[line] < starts_[line + 1] || line_factors[line] != 0) {
      double* row = block.row(filled++);
      for (Index j = 0; j < width; ++j) row[j] = -line_factors[line] * pattern[j];
      for (Index p = starts_[line]; p < starts_[line + 1]; ++p) row[indices_[p]] += values_[p];
    }
    if (filled == height || (filled > 0 && line + 1 == count)) {
      checkpoint();
      {
        const ProgressScope quiet(nullptr);  // a block's own progress is not the pass's
        visit(block.row_range(0, std::exchange(filled, 0)));
      }
      report_progress(double(line + 1) / double(count));
    }
  }
}

}  // namespace rankfold
