#include "bridge.hpp"
#include "sparse/products.hpp"

namespace rankfold::python {
namespace {

template <class I>
void multiply_lines(const py::tuple& lines, ConstSpan vectors, Span images, bool transposed) {
  const Index count = as_array(lines[0]).size() - 1, entries = as_array(lines[1]).size();
  const Index length = lines[3].cast<Index>();
  if (vectors.cols != (transposed ? count : length)) throw py::value_error("The shapes differ.");
  const kernels::SparseLines<I> a{vector_of<I>(lines[0], count + 1),
                                  vector_of<I>(lines[1], entries),
                                  vector_of<double>(lines[2], entries), count};
  run_released(100 * double(entries), [&] {
    transposed ? sparse_scatter(a, vectors, images) : sparse_gather(a, vectors, images);
  });
}

}  // namespace

void bind_sparse(py::module_& module) {
  module.def("sparse_product", [](const py::tuple& lines, py::handle block, bool transposed) {
    const ConstSpan vectors = view_of<const double>(block);
    const Index length = transposed ? lines[3].cast<Index>() : as_array(lines[0]).size() - 1;
    py::array_t<double> images({vectors.rows, length});
    (as_array(lines[0]).itemsize() == 4
         ? multiply_lines<std::int32_t>
         : multiply_lines<std::int64_t>)(lines, vectors,
                                         row_major(images.mutable_data(), vectors.rows, length),
                                         transposed);
    return images;
  });
}

}  // namespace rankfold::python
