// A compressed sparse matrix in someone else's memory. Its lines are the rows of CSR or the columns
// of CSC. Indices have been checked and values are finite, but a line may be in any order and may
// repeat an index, whose values then add up.
#pragma once

#include <functional>
#include <utility>
#include <variant>

#include "operators/centring.hpp"
#include "sparse/line_parts.hpp"

namespace rankfold {

struct SparseTable {
  std::variant<kernels::SparseLines<std::int32_t>, kernels::SparseLines<std::int64_t>> lines;
  Index length;  // of a line
  Side across;   // the side that a line runs across: the features, if lines are rows
  Precision precision = Precision::float64;  // of the values before they were widened

  Index line_count() const {
    return std::visit([](const auto& a) { return a.count; }, lines);
  }
  Index stored() const {
    return std::visit([](const auto& a) { return Index(a.starts[a.count]); }, lines);
  }
  Index size(Side side) const { return side == across ? length : line_count(); }
  Index rows() const { return size(Side::samples); }
  Index cols() const { return size(Side::features); }

  LineParts parts(Index own_items) const { return {line_count(), stored(), own_items}; }

  // Calls visit(row, column, value) once for each entry of these lines that is not zero, in order.
  template <class Visit>
  void for_each_entry(Range own, Visit visit) const {
    Values sums;  // of one line, and all zero between lines
    std::visit(
        [&](const auto& a) {
          for (Index line = own.first; line < own.end(); ++line) {
            if (line % 1024 == 1023) checkpoint();
            const Index first = a.starts[line], end = a.starts[line + 1];
            const bool may_repeat = std::adjacent_find(a.indices + first, a.indices + end,
                                                       std::greater_equal<>()) != a.indices + end;
            if (may_repeat) {
              sums.resize(length);
              for (Index p = first; p < end; ++p) sums[a.indices[p]] += a.values[p];
            }
            for (Index p = first; p < end; ++p) {
              const Index at = a.indices[p];
              const double value = may_repeat ? std::exchange(sums[at], 0.0) : a.values[p];
              if (value == 0) continue;
              across == Side::features ? visit(line, at, value) : visit(at, line, value);
            }
          }
        },
        lines);
  }
};

}  // namespace rankfold
