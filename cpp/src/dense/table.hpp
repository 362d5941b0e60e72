// The caller's matrix, of floats or bytes in any layout, seen through an optional affine map.
// It is read block by block, so centring and scaling never copy the whole of it.
#pragma once

#include "dense/matrix.hpp"
#include "kernels/kernels.hpp"
#include "runtime/range.hpp"

namespace rankfold {

enum class Precision { float32, float64 };

class Table {
 public:
  Table(View<const float> data) : Table(data, Entries::float32) {}
  Table(View<const double> data) : Table(data, Entries::float64) {}
  Table(View<const std::uint8_t> data) : Table(data, Entries::uint8) {}
  Table(View<const std::int8_t> data) : Table(data, Entries::int8) {}

  // Calls `visitor` with the view of the stored entries.
  template <class Visitor>
  auto visit(Visitor visitor) const {
    if (entries_ == Entries::uint8) return visitor(stored<std::uint8_t>());
    if (entries_ == Entries::int8) return visitor(stored<std::int8_t>());
    return visit_floats(visitor);
  }

  // The same, for a table that does not hold bytes.
  template <class Visitor>
  auto visit_floats(Visitor visitor) const {
    return entries_ == Entries::float32 ? visitor(stored<float>()) : visitor(stored<double>());
  }

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Range all_rows() const { return {0, rows()}; }
  Range all_cols() const { return {0, cols()}; }
  // Of its results. Those of bytes are float64.
  Precision precision() const {
    return entries_ == Entries::float32 ? Precision::float32 : Precision::float64;
  }
  bool holds_bytes() const { return entries_ == Entries::uint8 || entries_ == Entries::int8; }
  bool rows_are_contiguous() const { return col_stride_ == 1; }

  // Columns are the features. `narrow` is the same map in float32, if blocks are packed in that.
  Table mapped(kernels::Affine<double> wide, kernels::Affine<float> narrow = {}) const;
  Table transposed() const;
  const kernels::Affine<double>& map() const { return wide_; }
  bool features_are_rows() const { return features_are_rows_; }

  // The whole table, as it appears through the map.
  Matrix to_matrix() const;

  // Row-major, with rows written in whole cache lines. Only float32 data packs to float.
  template <class T>
  void pack(Range rows, Range cols, T* target, Index stride) const;

  // `target` holds round_up(cols.count, panel width) * rows.count entries. A gain is for a mapped
  // table that is packed to float.
  template <class T>
  kernels::Panels<T> pack_panels(Range rows, Range cols, T* target, T gain = 1) const;

  // The weights of these rows, or null if rows have none.
  template <class T>
  const T* row_weights(Range rows) const;

  // Fetches a block in the course of `fmas` float64 multiply-adds.
  kernels::Lookahead lookahead(Range rows, Range cols, double fmas) const;

 private:
  enum class Entries { float32, float64, uint8, int8 };

  template <class T>
  Table(View<const T> view, Entries entries)
      : data_(view.data),
        rows_(view.rows),
        cols_(view.cols),
        row_stride_(view.row_stride),
        col_stride_(view.col_stride),
        entries_(entries) {}

  template <class T>
  View<const T> stored() const {
    return {static_cast<const T*>(data_), rows_, cols_, row_stride_, col_stride_};
  }
  template <class T>
  kernels::Affine<T> affine(Range rows, Range cols) const;
  template <class T>
  void pack(Range rows, Range cols, T* target, Index stride, Index panel_stride, T gain) const;

  const void* data_;
  Index rows_, cols_, row_stride_, col_stride_;
  Entries entries_;
  kernels::Affine<double> wide_{};
  kernels::Affine<float> narrow_{};
  bool features_are_rows_ = false;
};

}  // namespace rankfold
