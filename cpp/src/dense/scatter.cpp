#include "dense/scatter.hpp"

#include <cmath>
#include <utility>

#include "dense/random.hpp"
#include "kernels/dispatch.hpp"
#include "runtime/team.hpp"

namespace rankfold {
namespace {

constexpr Index kPanelUnit = 48;  // whole tiles on every instruction set

// Adding a task's square to the total takes as long as summing a hundred rows. So chunks are short
// only while that is needed to make enough tasks.
constexpr Index kShortChunkRows = 1024, kEnoughTasks = 32;
constexpr Index kLongChunkRows = 8192, kMostTasks = 128;
constexpr Index kNarrowGroup = 576, kWideGroup = 1056;

// Where a table has few distinct values, the same products round the same way in every block, and
// those errors add up. So each block of floats is multiplied by a gain of its own, between 1 and 2,
// which is taken off again in float64. The blocks' errors are then unrelated, and average out.
template <class T>
T gain_of_block(Range rows) {
  return std::is_same_v<T, float> ? T(1 + std::abs(Random(rows.first).uniform())) : 1;
}

// A task takes one chunk of rows and one pair of column groups, and sums it from zero. Tasks are
// then added in order, so the partition alone fixes the rounding.
template <class T>
class ScatterPass {
 public:
  ScatterPass(const Table& table, bool with_products)
      : table_(table), with_products_(with_products) {
    const Index n = table.rows(), d = table.cols();
    // Each group is packed once for every other, so they are narrow only if rows make too few
    // tasks.
    groups_ = divide_up(d, n >= kEnoughTasks / 2 * kShortChunkRows ? kWideGroup : kNarrowGroup);
    width_ = divide_up(divide_up(d, kPanelUnit), groups_) * kPanelUnit;
    depth_ = std::min<Index>(n, !with_products ? 32 : d * Index(sizeof(T)) <= 1024 ? 128 : 256);
    for (Index right = 0; right < groups_; ++right) {
      for (Index left = right; left < (with_products ? groups_ : right + 1); ++left) {
        pairs_.emplace_back(left, right);
      }
    }
    // A task waits for those before it to be merged, so equal ones run side by side. The short
    // ones on the diagonal come last.
    std::stable_partition(pairs_.begin(), pairs_.end(), [](auto p) { return p.first != p.second; });
    chunks_ = std::max(count_parts(n, kShortChunkRows, kEnoughTasks / count_of(pairs_)),
                       count_parts(n, kLongChunkRows, kMostTasks / count_of(pairs_)));
  }

  Scatter run() {
    const Index d = table_.cols();
    result_.sums = result_.squares = result_.nonzero = Values(d);
    if (with_products_) result_.products = Matrix(d, d);
    const double flops = double(table_.rows()) * double(d) * double(32 + (with_products_ ? d : 0));
    const Team team(chunks_ * count_of(pairs_), flops);
    std::vector<Scratch> scratch(team.size());
    team.run_and_merge([&](Index task, int member) { accumulate(task, scratch[member]); },
                       [&](Index task, int member) { merge(task, scratch[member]); });
    if (with_products_) finish_products();
    return std::move(result_);
  }

 private:
  struct Scratch {
    Buffer<T> panels;
    Matrix totals;
    Matrix products;
  };

  std::pair<Range, Range> column_groups(Index task) const {
    const auto [left, right] = pairs_[task / chunks_];
    return {table_.all_cols().part(left, groups_, kPanelUnit),
            table_.all_cols().part(right, groups_, kPanelUnit)};
  }

  void accumulate(Index task, Scratch& own) const {
    if (!own.panels.data()) {
      own.panels = Buffer<T>(groups_ > 1 && with_products_ ? 2 : 1, depth_ * width_);
      own.totals = Matrix(3, width_);
      if (with_products_)
        own.products = Matrix(round_up(std::min(width_, table_.cols()), 8), width_);
    }
    const auto& kernel = kernels::typed<T>();
    const auto [left, right] = column_groups(task);
    const bool diagonal = left.first == right.first;
    const Range chunk = table_.all_rows().part(task % chunks_, chunks_, 16);
    for (Index start = chunk.first; start < chunk.end(); start += depth_) {
      checkpoint();
      const Range rows = chunk.from(start, depth_);
      const T gain = gain_of_block<T>(rows);
      const auto b = table_.pack_panels(rows, right, own.panels.data(), gain);
      if (diagonal) {
        kernel.add_column_totals(b, table_.row_weights<T>(rows),
                                 {own.totals.row(0), own.totals.row(1), own.totals.row(2)});
      }
      if (!with_products_) continue;
      const auto a =
          diagonal ? b : table_.pack_panels(rows, left, own.panels.data() + depth_ * width_, gain);
      // Tiles are 8 columns wide at least, and those on the diagonal are computed whole.
      const Index width = diagonal ? round_up(right.count, 8) / 2 + 4 : right.count;
      const double fmas = double(rows.count * round_up(left.count, 8) * width);
      kernels::Lookahead ahead = table_.lookahead(chunk.from(rows.end(), depth_), right,
                                                  fmas * sizeof(T) / sizeof(double));
      kernel.add_cross_products(a, b, own.products.row(0), own.products.stride(), ahead);
    }
  }

  // Leaves the scratch at zero for the member's next task.
  void merge(Index task, Scratch& own) {
    const auto move_into = [](double* target, double* source, Index count) {
      for (Index j = 0; j < count; ++j) target[j] += std::exchange(source[j], 0.0);
    };
    const auto [left, right] = column_groups(task);
    const bool diagonal = left.first == right.first;
    if (diagonal) {
      move_into(&result_.sums[right.first], own.totals.row(0), right.count);
      move_into(&result_.squares[right.first], own.totals.row(1), right.count);
      move_into(&result_.nonzero[right.first], own.totals.row(2), right.count);
    }
    for (Index i = 0; with_products_ && i < left.count; ++i) {
      move_into(&result_.products(left.first + i, right.first), own.products.row(i),
                diagonal ? i + 1 : right.count);
    }
    // Tiles also write above the diagonal and past the edge, where another pair's result may lie.
    if (groups_ > 1) {
      fill(own.totals, 0);
      fill(own.products, 0);
    }
  }

  // Rounding is measured, not modelled: on data with few distinct values it is biased, and grows
  // with the depth of a block. The diagonal gives d samples of it.
  void finish_products() {
    const Matrix& products = result_.products;
    mirror_lower_triangle(products);
    double observed = 0;
    for (Index i = 0; i < products.rows(); ++i) {
      if (const double squares = result_.squares[i]; squares > 0) {
        observed = std::max(observed, std::abs(products(i, i) - squares) / squares);
      }
    }
    result_.rounding = 2 * observed + std::numeric_limits<T>::epsilon() / 2;
  }

  const Table& table_;
  bool with_products_;
  Index groups_, width_, depth_, chunks_;
  std::vector<std::pair<Index, Index>> pairs_;
  Scatter result_;
};

}  // namespace

Index column_out_of_range(const Scatter& totals, Precision tiles) {
  const double limit = tiles == Precision::float32 ? 0x1p70 : 0x1p600;
  for (Index j = 0; j < count_of(totals.squares); ++j) {
    const double squares = totals.squares[j];
    if (!(squares < limit) || (squares < 1 / limit && totals.nonzero[j] > 0)) return j;
  }
  return -1;
}

Scatter column_totals(const Table& table) { return ScatterPass<double>(table, false).run(); }

Scatter scatter(const Table& table, Precision tiles) {
  return tiles == Precision::float32 ? ScatterPass<float>(table, true).run()
                                     : ScatterPass<double>(table, true).run();
}

}  // namespace rankfold
