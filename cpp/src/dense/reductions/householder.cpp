#include "dense/reductions/householder.hpp"

#include "dense/products.hpp"
#include "runtime/team.hpp"

namespace rankfold {

Reflection reflect_onto_last(double* x, Index count) {
  const Reflection h = reflection(x[count - 1], dot(x, x, count - 1));
  scale(x, count - 1, h.scale);
  x[count - 1] = 1;
  return h;
}

void apply_reflections(ConstSpan reflections, const double* taus, Span vectors) {
  constexpr Index kWidest = 48, kTaskRows = 48;
  if (vectors.rows == 0) return;
  const Range all{0, reflections.rows};
  const Index width = all.count > 200 && vectors.rows > 100 ? kWidest : 16;
  const Index panels = divide_up(all.count, width);
  const auto panel = [&](Index p) {
    const Range rows = all.from(p * width, width);
    return reflections.block(rows.first, 0, rows.count, reflections.cols - all.count + rows.end());
  };
  const double entries = double(all.count) * double(2 * reflections.cols - all.count);

  const Matrix triangles(panels * width, width);
  Team(panels, double(width) * entries).run([&](Index p, int) {
    const ConstSpan v = panel(p);
    double storage[kWidest * kWidest];
    const Span overlaps = row_major(storage, v.rows, v.rows);
    dot_rows(v, v, overlaps);
    for (Index j = 0; j < v.rows; ++j) {
      extend_block_reflection(triangles.row_range(p * width, width), j, taus[p * width + j],
                              overlaps.row(j));
    }
  });

  // x -= (x V') T V, panel by panel.
  const Index tasks = divide_up(vectors.rows, kTaskRows);
  Team(tasks, 2 * double(vectors.rows) * entries).run([&](Index task, int) {
    const Range rows = Range{0, vectors.rows}.part(task, tasks, kTaskRows / 2);
    double overlap_storage[kTaskRows * kWidest], step_storage[kTaskRows * kWidest];
    kernels::Lookahead none{};
    for (Index p = 0; p < panels; ++p) {
      const ConstSpan v = panel(p);
      const Span x = vectors.block(rows.first, 0, rows.count, v.cols);
      const Span overlaps = row_major(overlap_storage, rows.count, v.rows);
      const Span steps = row_major(step_storage, rows.count, v.rows);
      dot_rows_block(x, v, overlaps, none);
      kernels::Lookahead next{};
      if (p + 1 < panels) {
        const Table coming(panel(p + 1));
        next = coming.lookahead(coming.all_rows(), coming.all_cols(),
                                double(rows.count * v.rows * v.cols));
      }
      multiply_block(overlaps, triangles.block(p * width, 0, v.rows, v.rows), steps, Update::assign,
                     none);
      multiply_block(steps, v, x, Update::subtract, next);
    }
  });
}

}  // namespace rankfold
