#include "dense/reductions/householder.hpp"

#include <tuple>

#include "dense/products.hpp"
#include "runtime/team.hpp"

namespace rankfold {
namespace {

constexpr Index kWidestPanelOfReflections = 32;

// The reflections in panels, each of which is I - V' T V.
class ReflectionPanels {
 public:
  // T costs as much as half a panel's width of vectors, so narrow panels suit a few of those.
  ReflectionPanels(ConstSpan reflections, const double* taus, Index vectors)
      : all_(reflections),
        width_(vectors > 200 ? kWidestPanelOfReflections : kWidestPanelOfReflections / 2),
        triangles_(count() * width_, width_) {
    Team(count(), double(width_) * entries()).run([&](Index p, int) {
      const ConstSpan v = this->vectors(p);
      double storage[kWidestPanelOfReflections * kWidestPanelOfReflections];
      const Span overlaps = row_major(storage, v.rows, v.rows);
      constexpr Index kRows = 12;  // only the lower triangle is needed
      for (Index first = 0; first < v.rows; first += kRows) {
        const Range rows = Range{0, v.rows}.from(first, kRows);
        kernels::Lookahead none{};
        dot_rows_block(v.row_range(first, rows.count), v.row_range(0, rows.end()),
                       overlaps.row_range(first, rows.count), none);
      }
      for (Index j = 0; j < v.rows; ++j) {
        extend_block_reflection(triangle(p), j, taus[p * width_ + j], overlaps.row(j));
      }
    });
  }

  Index count() const { return divide_up(all_.rows, width_); }
  double entries() const { return double(all_.rows) * double(2 * all_.cols - all_.rows); }

  ConstSpan vectors(Index p) const {
    const Range rows = Range{0, all_.rows}.from(p * width_, width_);
    return all_.block(rows.first, 0, rows.count, all_.cols - all_.rows + rows.end());
  }
  Span triangle(Index p) const {
    return triangles_.block(p * width_, 0, vectors(p).rows, vectors(p).rows);
  }

 private:
  ConstSpan all_;
  Index width_;
  Matrix triangles_;
};

}  // namespace

Reflection reflect_onto_last(double* x, Index count) {
  const Reflection h = reflection(x[count - 1], dot(x, x, count - 1));
  scale(x, count - 1, h.scale);
  x[count - 1] = 1;
  return h;
}

// A task holds its vectors as columns, side by side, so that each product runs along them. Every
// pass down those applies one panel of reflections and takes the overlaps with the next.
void apply_reflections(ConstSpan reflections, const double* taus, Span vectors) {
  constexpr Index kMostVectors = 48, kChunk = 128;
  if (vectors.rows == 0 || reflections.rows == 0) return;
  const ReflectionPanels panels(reflections, taus, vectors.rows);
  const Index side = vectors.rows >= 20 * kMostVectors ? kMostVectors : kMostVectors / 2;
  const Index length = reflections.cols;
  const Team team(divide_up(vectors.rows, side), 2 * double(vectors.rows) * panels.entries());
  const Buffer<double> storage(team.size(), length * side);
  team.run([&](Index task, int member) {
    const Range own = Range{0, vectors.rows}.from(task * side, side);
    const Span given = vectors.block(own.first, 0, own.count, length).transposed();
    const Span x{storage.data() + member * length * side, length, own.count, side, 1};
    copy(given, x);
    alignas(64) double room[2][kWidestPanelOfReflections * kMostVectors];
    ConstSpan last{};
    Span steps{};
    for (Index p = 0; p <= panels.count(); ++p) {
      const ConstSpan next = p < panels.count() ? panels.vectors(p) : ConstSpan{};
      const Span overlaps{room[0], next.rows, own.count, side, 1};
      for (Index first = 0; first < std::max(last.cols, next.cols); first += kChunk) {
        // Returns the chunk's columns of a panel and rows of x, and what to fetch meanwhile.
        const auto chunk_of = [&](ConstSpan v) {
          const Range all{0, v.cols}, cols = all.from(first, kChunk);
          return std::tuple(v.col_range(first, cols.count), x.row_range(first, cols.count),
                            Table(v).lookahead({0, v.rows}, all.from(cols.end(), kChunk),
                                               double(v.rows * kChunk * own.count)));
        };
        if (first < last.cols) {
          auto [v, rows, ahead] = chunk_of(last);
          multiply_block(v.transposed(), steps, rows, Update::subtract, ahead);
        }
        if (first < next.cols) {
          auto [v, rows, ahead] = chunk_of(next);
          multiply_block(v, rows, overlaps, first ? Update::add : Update::assign, ahead);
        }
      }
      if (next.rows == 0) break;
      kernels::Lookahead none{};
      steps = {room[1], next.rows, own.count, side, 1};
      multiply_block(panels.triangle(p).transposed(), overlaps, steps, Update::assign, none);
      last = next;
    }
    copy(x, given);
  });
}

}  // namespace rankfold
