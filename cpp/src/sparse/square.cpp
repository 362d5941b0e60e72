// With lines b_i - p_i q, the square is
//   B'B - u q' - q u' + (p'p) q q',   u = B'p.
// B'B takes one multiply-add for each pair of entries in a line. Where lines are so full that the
// dense kernel is quicker, they are filled in a block at a time instead.
#include "sparse/square.hpp"

#include "dense/compensated_sum.hpp"
#include "operators/costs.hpp"

namespace rankfold {
namespace {

using Lines = kernels::SparseLines<std::int64_t>;

constexpr Index kLeastBlockLines = 1024;  // adding a block's square costs some dozens of its lines
constexpr Index kMostStrips = 64;
constexpr double kPairsPerSearch = 64;  // each strip searches every line, which must stay cheap

template <class Starts>
double pairs_in(const Starts* starts, Index lines) {
  double pairs = 0;
  for (Index line = 0; line < lines; ++line) {
    const double entries = double(starts[line + 1] - starts[line]);
    pairs += entries * (entries + 1) / 2;
  }
  return pairs;
}

struct Count {
  Index entries = 0;

  void add(Count later) { entries += later.entries; }
};

double filling_cost(Index lines, Index length) {
  const double entries = double(lines) * double(length);
  return cost::kFilledEntry * entries + cost::dense_square(entries, length);
}

// Each task owns a strip of the result's rows, and so no sum depends on the threads. Short lines
// allow few strips. If the result is small, groups of lines then each have a copy of it.
Matrix lower_products(const Lines& b, Index size, double pairs) {
  constexpr Index kEnoughTasks = 16, kMostCopiedEntries = 1 << 22, kPairsPerCopiedEntry = 4;
  const Index strips =
      count_parts(Index(pairs / kPairsPerSearch), b.count, std::min(size, kMostStrips));
  const Index groups =
      count_parts(std::min(Index(pairs) / kPairsPerCopiedEntry, kMostCopiedEntries),
                  std::max<Index>(size * size, 1), kEnoughTasks / strips);
  Matrix products(groups * size, size);
  Team(groups * strips, cost::kSparsePair * pairs).run([&](Index task, int) {
    const Range strip = Range{0, size}.part_of_triangle(task % strips, strips, 1);
    const Range lines = Range{0, b.count}.part(task / strips, groups);
    const Span own = products.row_range(task / strips * size, size);
    for (Index line = lines.first; line < lines.end(); ++line) {
      if (line % 1024 == 1023) checkpoint();
      const std::int64_t* indices = b.indices + b.starts[line];
      const double* values = b.values + b.starts[line];
      const Index count = b.starts[line + 1] - b.starts[line];
      for (Index p = std::lower_bound(indices, indices + count, strip.first) - indices;
           p < count && indices[p] < strip.end(); ++p) {
        double* row = own.row(indices[p]);
        const double value = values[p];
        for (Index q = 0; q <= p; ++q) row[indices[q]] += value * values[q];
      }
    }
  });
  for_each_row(size, groups * size, [&](Index i) {
    for (Index group = 1; group < groups; ++group) {
      add_into(products.block(i, 0, 1, i + 1), products.row_range(group * size + i, 1));
    }
  });
  products.resize(size, size);
  return products;
}

// Of one column of B: its sum of squares, and its product with the lines' factors.
struct LineSums {
  CompensatedSum diagonal, overlap;

  void add(const LineSums& later) { diagonal.add(later.diagonal), overlap.add(later.overlap); }
};

// As in dense/scatter.cpp, the rounding is measured by summing the diagonal a better way.
Scatter by_pairs(const CentredLines& a, double pairs) {
  const Lines b = a.lines();
  const Index size = a.length();
  CompensatedSum factor_squares;
  for (const double factor : a.line_factors) factor_squares.add(factor * factor);
  const LineParts parts(b.count, b.starts[b.count], size);
  const auto sums = parts.add_up<LineSums>(size, [&](Range lines, LineSums* own) {
    for (Index line = lines.first; line < lines.end(); ++line) {
      for (Index p = b.starts[line]; p < b.starts[line + 1]; ++p) {
        own[b.indices[p]].diagonal.add(b.values[p] * b.values[p]);
        own[b.indices[p]].overlap.add(b.values[p] * a.line_factors[line]);
      }
    }
  });
  Scatter result{{}, Values(size), {}, lower_products(b, size, pairs)};
  // With h = u - (p'p) q / 2, the correction is h q' + q h'.
  const Values& q = a.pattern;
  Values h(size);
  double observed = 0;
  for (Index i = 0; i < size; ++i) {
    const double exact = sums[i].diagonal.value();
    if (exact > 0) observed = std::max(observed, std::abs(result.products(i, i) - exact) / exact);
    result.squares[i] = exact + factor_squares.value() * q[i] * q[i];
    h[i] = sums[i].overlap.value() - factor_squares.value() * q[i] / 2;
    double* row = result.products.row(i);
    for (Index j = 0; j <= i; ++j) row[j] -= h[i] * q[j] + q[i] * h[j];
  }
  mirror_lower_triangle(result.products);
  result.rounding = 2 * observed + 2 * kEpsilon;  // the correction has four roundings of its own
  return result;
}

Scatter by_filling_in(const CentredLines& a) {
  const Index size = a.length();
  Scatter total{{}, Values(size), {}, Matrix(size, size)};
  a.for_each_dense_block(kLeastBlockLines, [&](Span block) {
    const Scatter part = scatter(ConstSpan(block), Precision::float64);
    add_into(total.products, part.products);
    for (Index j = 0; j < size; ++j) total.squares[j] += part.squares[j];
    total.rounding = rounding_of_sum(total.rounding, part.rounding);
  });
  return total;
}

}  // namespace

Scatter sparse_square(const CentredLines& a) {
  const Lines b = a.lines();
  const double pairs = pairs_in(b.starts, b.count);
  const bool is_sparse_enough = cost::kSparsePair * pairs < filling_cost(b.count, a.length());
  return is_sparse_enough ? by_pairs(a, pairs) : by_filling_in(a);
}

double sparse_square_cost(const SparseTable& table, Side side) {
  const Index lines = table.size(opposite(side));
  const double pairs = std::visit(
      [&](const auto& a) {
        if (side == table.across) return pairs_in(a.starts, lines);
        const auto counts = table.parts(lines).add_up<Count>(lines, [&](Range own, Count* found) {
          for (Index p = a.starts[own.first]; p < a.starts[own.end()]; ++p)
            ++found[a.indices[p]].entries;
        });
        std::vector<Index> starts(lines + 1);
        for (Index line = 0; line < lines; ++line)
          starts[line + 1] = starts[line] + counts[line].entries;
        return pairs_in(starts.data(), lines);
      },
      table.lines);
  const double size = double(table.size(side));
  return cost::kSparseCopy * double(table.stored()) + cost::kFilledEntry * size * size +
         std::min(cost::kSparsePair * pairs, filling_cost(lines, table.size(side)));
}

}  // namespace rankfold
