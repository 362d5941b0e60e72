// The model files that Python's `save` writes and `rankfold.load` reads.
#pragma once

#include <string>

#include "rankfold/pca.hpp"

namespace rankfold {

/// Replaces the file atomically. Throws std::system_error.
void save(const PcaModel<float>& model, const std::string& path);
void save(const PcaModel<double>& model, const std::string& path);

/// Reads a PCA or an IncrementalPCA, converting it to T if need be. Python scores float32 rows with
/// a float32 fit in float, and all else in double; the same choice here gives the same bits. Throws
/// BadModelFile or std::system_error.
template <class T>
PcaModel<T> load_pca(const std::string& path);

}  // namespace rankfold
