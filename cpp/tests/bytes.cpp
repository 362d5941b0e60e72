// Every set of integer kernels that this processor can run gives the exact sums.
#include "check.hpp"
#include "dense/random.hpp"
#include "dense/scatter.hpp"

using namespace rankfold;

namespace {

template <class Byte>
bool is_exact(View<const Byte> x) {
  bool exact = true;
  for (const kernels::ByteKernels* kernel : kernels::usable_byte_kernels()) {
    const Scatter got = byte_scatter(x, *kernel);
    for (Index a = 0; a < x.cols; ++a) {
      for (Index b = a % 7; b < x.cols; b += 7) {
        std::int64_t sum = 0, product = 0;
        for (Index i = 0; i < x.rows; ++i) {
          sum += x(i, a);
          product += x(i, a) * x(i, b);
        }
        exact &= got.sums[a] == double(sum) && got.products(a, b) == double(product);
      }
    }
  }
  return exact;
}

template <class Byte>
void check_layouts(Index rows, Index cols) {
  std::vector<Byte> entries(2 * rows * cols);
  Random random;
  for (Byte& entry : entries) entry = Byte(int(1000 * random.uniform()));
  const Byte* first = entries.data();
  CHECK(is_exact(row_major(first, rows, cols)));
  CHECK(is_exact(column_major(first, rows, cols)));
  CHECK(is_exact(View<const Byte>{&entries.back(), rows, cols, -2 * cols, -2}));
}

}  // namespace

TEST(byte_products_are_exact_in_any_layout) {
  for (const auto& [rows, cols] : {std::pair(1, 1), {3, 17}, {2051, 67}, {9, 601}}) {
    check_layouts<std::uint8_t>(rows, cols);
    check_layouts<std::int8_t>(rows, cols);
  }
}

TEST(the_largest_bytes_overflow_no_sum) {
  constexpr Index kRows = 300000;
  for (const std::uint8_t byte : {0, 127, 128, 255}) {
    const auto as_signed = std::int8_t(byte);
    CHECK(is_exact(View<const std::uint8_t>{&byte, kRows, 2, 0, 0}));
    CHECK(is_exact(View<const std::int8_t>{&as_signed, kRows, 2, 0, 0}));
  }
}
