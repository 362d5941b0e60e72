#include "operators/class_scatter.hpp"

#include "kernels/dispatch.hpp"
#include "runtime/team.hpp"

namespace rankfold {

ClassScatter class_scatter(const Table& table, const Index* labels, ConstSpan shifts,
                           const double* factors, const double* weights) {
  const Index n = table.rows(), d = table.cols(), classes = shifts.rows;
  const auto& kernel = kernels::active().f64;
  const Index padded = round_up(d, kernels::kMostLanes), depth = d <= 128 ? 64 : 128;
  const Index chunks = count_parts(n, std::max<Index>(2048, 4 * classes), 64);
  const Team team(chunks, double(n) * double(d) * double(d + 32));
  std::vector<ClassScatter> partial(team.size());
  ClassScatter total{Matrix(classes, d), Matrix(d, d)};
  team.run_and_merge(
      [&](Index task, int member) {
        ClassScatter& own = partial[member] = {Matrix(classes, d), Matrix(round_up(d, 8), padded)};
        const Matrix block = Matrix::uninitialised(depth, d);
        const Buffer<double> panels(depth, padded);
        const Range chunk = table.all_rows().part(task, chunks, 8);
        for (Index start = chunk.first; start < chunk.end(); start += depth) {
          checkpoint();
          const Range rows = chunk.from(start, depth);
          table.pack(rows, table.all_cols(), block.row(0), block.stride());
          for (Index i = 0; i < rows.count; ++i) {
            const Index c = labels[start + i];
            double *z = block.row(i), *sums = own.sums.row(c);
            const double *shift = shifts.row(c), root = std::sqrt(weights[c]);
            for (Index j = 0; j < d; ++j) {
              const double entry = (z[j] - shift[j]) * factors[j];
              sums[j] += entry;
              z[j] = root * entry;
            }
          }
          const auto packed =
              Table(ConstSpan(block)).pack_panels({0, rows.count}, {0, d}, panels.data());
          kernels::Lookahead ahead = table.lookahead(chunk.from(rows.end(), depth), {0, d},
                                                     double(rows.count * d * d) / 2);
          kernel.add_cross_products(packed, packed, own.products.row(0), own.products.stride(),
                                    ahead);
        }
      },
      [&](Index, int member) {
        add_into(total.sums, partial[member].sums);
        add_into(total.products, partial[member].products);
      });
  mirror_lower_triangle(total.products);
  return total;
}

}  // namespace rankfold
