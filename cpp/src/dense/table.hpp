// The caller's matrix, in any layout and either precision, seen through an optional affine map.
// It is read block by block, so centring and scaling never copy the whole of it.
#pragma once

#include "dense/matrix.hpp"
#include "kernels/kernels.hpp"
#include "runtime/range.hpp"

namespace rankfold {

enum class Precision { float32, float64 };

class Table {
 public:
  Table(View<const float> data) : single_(data), precision_(Precision::float32) {}
  Table(View<const double> data) : double_(data), precision_(Precision::float64) {}

  // Calls `visitor` with the view of the stored entries.
  template <class Visitor>
  auto visit(Visitor visitor) const {
    return precision_ == Precision::float32 ? visitor(single_) : visitor(double_);
  }

  Index rows() const {
    return visit([](auto data) { return data.rows; });
  }
  Index cols() const {
    return visit([](auto data) { return data.cols; });
  }
  Range all_rows() const { return {0, rows()}; }
  Range all_cols() const { return {0, cols()}; }
  Precision precision() const { return precision_; }
  bool rows_are_contiguous() const {
    return visit([](auto data) { return data.col_stride == 1; });
  }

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
  template <class T>
  kernels::Affine<T> affine(Range rows, Range cols) const;
  template <class T>
  void pack(Range rows, Range cols, T* target, Index stride, Index panel_stride, T gain) const;

  View<const float> single_;
  View<const double> double_;
  Precision precision_;
  kernels::Affine<double> wide_{};
  kernels::Affine<float> narrow_{};
  bool features_are_rows_ = false;
};

}  // namespace rankfold
