// Cutting an index range into pieces.
#pragma once

#include <algorithm>
#include <cmath>

#include "rankfold/view.hpp"

namespace rankfold {

constexpr Index divide_up(Index count, Index unit) { return (count + unit - 1) / unit; }
constexpr Index round_up(Index count, Index unit) { return divide_up(count, unit) * unit; }

struct Range {
  Index first;
  Index count;

  Index end() const { return first + count; }

  // The `size` indices from `start` on, or as many as are left.
  Range from(Index start, Index size) const {
    return {std::min(start, end()), std::clamp<Index>(end() - start, 0, size)};
  }

  // One of `parts` nearly equal pieces, which begin at multiples of `unit`.
  Range part(Index which, Index parts, Index unit = 1) const {
    const Index units = divide_up(count, unit);
    const Index start = units * which / parts * unit;
    return from(first + start, units * (which + 1) / parts * unit - start);
  }

  // The same for the rows of a lower triangle, in pieces of nearly equal area.
  Range part_of_triangle(Index which, Index parts, Index unit) const {
    const auto start = [&](Index piece) {
      return round_up(Index(double(count) * std::sqrt(double(piece) / double(parts))), unit);
    };
    return from(first + start(which), start(which + 1) - start(which));
  }
};

// A power of two, since those share out evenly over common thread counts.
inline Index count_parts(Index count, Index least_size, Index most_parts) {
  Index parts = 1;
  while (2 * parts <= most_parts && 2 * parts * least_size <= count) parts *= 2;
  return parts;
}

}  // namespace rankfold
