// Working through a stack of matrices.
#pragma once

#include "dense/jacobi_batch.hpp"
#include "dense/magnitudes.hpp"
#include "rankfold/errors.hpp"
#include "runtime/team.hpp"

namespace rankfold {

template <class T>
bool has_shape(const Stack<T>& stack, Index count, Index rows, Index cols) {
  return stack.count == count && stack.first.rows == rows && stack.first.cols == cols;
}

template <class T>
void fill_with_nan(View<T> target) {
  for (Index i = 0; i < target.rows; ++i) {
    for (Index j = 0; j < target.cols; ++j) target(i, j) = std::numeric_limits<T>::quiet_NaN();
  }
}

// target(i, j) = entry(i, j), in the order in which the target is stored, on threads if it is
// large.
template <class T, class Entry>
inline void assign(View<T> target, Entry entry) {
  const auto assign_block = [&](Range rows, Range cols) {
    for (Index i = rows.first; i < rows.end(); ++i) {
      for (Index j = cols.first; j < cols.end(); ++j) target(i, j) = T(entry(i, j));
    }
  };
  const Range rows{0, target.rows}, cols{0, target.cols};
  constexpr Index kTaskEntries = 1 << 15;
  if (rows.count * cols.count <= kTaskEntries) return assign_block(rows, cols);
  const Index tasks = rows.count * cols.count / kTaskEntries;
  Team(tasks, 50 * double(rows.count * cols.count)).run([&](Index task, int) {
    rows.count >= cols.count ? assign_block(rows.part(task, tasks), cols)
                             : assign_block(rows, cols.part(task, tasks));
  });
}

// For an item that turned out not to be finite. The error names the stack's first such item,
// whichever thread met one first.
template <class T>
void refuse_if_asked(Stack<const T> stack, Index item, OnInvalid on_invalid) {
  for (Index i = 0; i <= item && on_invalid == OnInvalid::raise; ++i) {
    require_finite(stack[i], stack.count > 1 ? i : -1);
  }
}

// Items share the threads, unless they are few and can use them better, or may need LAPACK.
inline void for_each_item(const SvdShape& shape, Index count, FunctionRef<void(Index)> work) {
  const bool in_turn = svd_may_call_lapack() || (count < 8 && shape.flops() > 1e8);
  const double flops = 1e5 + shape.flops();
  const Index tasks = std::min(count, Index(1 + double(count) * flops / 1e7));
  Team(tasks, in_turn ? 0 : double(count) * flops).run([&](Index task, int) {
    const Range items = Range{0, count}.part(task, tasks);
    for (Index i = items.first; i < items.end(); ++i) work(i);
  });
}

// Calls load(item, target) and later use(item, factors, unit), where the factors are those of the
// loaded matrix times `unit`. If that was not finite, it calls reject(item) instead.
template <class Load, class Use, class Reject>
void for_each_small_svd(const SvdShape& shape, Index count, Load load, Use use, Reject reject) {
  const auto run = [&](Range items) {
    JacobiBatch batch(shape, count);
    for (Index first = items.first; first < items.end(); first += batch.lanes()) {
      const Index lanes = items.from(first, batch.lanes()).count;
      std::optional<double> units[kernels::kMostLanes];
      for (Index lane = 0; lane < lanes; ++lane) {
        load(first + lane, batch.input(lane));
        units[lane] = batch.normalise(lane);
      }
      batch.run();
      for (Index lane = 0; lane < lanes; ++lane) {
        units[lane] ? use(first + lane, batch.factors(lane), *units[lane]) : reject(first + lane);
      }
    }
  };
  const double flops = 4 * shape.flops() * double(count);
  const Index tasks = std::min(divide_up(count, kernels::kMostLanes), Index(1 + flops / 4e6));
  Team(tasks, flops).run([&](Index task, int) {
    run(Range{0, count}.part(task, tasks, kernels::kMostLanes));
  });
}

// The same for the items of `a`, of any size. `place(item, factors)` may point the factors of a
// large item at memory of its own, which saves a copy.
template <class T, class Place, class Use, class Reject>
void for_each_svd(Stack<const T> a, const SvdShape& shape, OnInvalid on_invalid, Place place,
                  Use use, Reject write_nan) {
  const auto reject = [&](Index item) {
    refuse_if_asked(a, item, on_invalid);
    write_nan(item);
  };
  if (JacobiBatch::suits(shape)) {
    const auto load = [&](Index item, Span target) {
      const View<const T> source = a[item];
      for (Index i = 0; i < source.rows; ++i) {
        for (Index j = 0; j < source.cols; ++j) target(i, j) = source(i, j);
      }
    };
    return for_each_small_svd(shape, a.count, load, use, reject);
  }
  const bool wide = shape.rows < shape.cols;
  for_each_item(shape, a.count, [&](Index item) {
    const Table tall = wide ? a[item].transposed() : a[item];
    const std::optional<double> unit = working_unit(tall);
    if (!unit) return reject(item);
    SvdView factors{};
    place(item, factors);
    DenseSvd own({shape.rows, shape.cols, factors.u.cols ? 0 : shape.left,
                  factors.vh.rows ? 0 : shape.right});
    factors = {factors.u.cols ? factors.u : own.u, own.s.data(),
               factors.vh.rows ? factors.vh : own.vh};
    decompose(ScaledTable(tall, *unit).table(), wide ? factors.transposed() : factors);
    use(item, factors, *unit);
  });
}

}  // namespace rankfold
