// Which way to solve, and what to try when that misses the accuracy rule.
#pragma once

#include "dense/table.hpp"
#include "rankfold/pca.hpp"
#include "solvers/pca/component_count.hpp"

namespace rankfold {

struct Route {
  PcaSolver solver;
  bool of_samples;  // factorises A A' or A' and maps back, instead of A'A or A
  Precision tiles = Precision::float64;
  // The passes after which a direct route would have been cheaper, if there is one to turn to.
  std::optional<Index> pass_budget = std::nullopt;
};

Route first_route(const Table& table, const PcaOptions& options, const ComponentCount& request);

std::optional<Route> more_accurate_route(const Route& failed, const Table& table,
                                         const PcaOptions& options, const ComponentCount& request);

// The passes that Lanczos may spend on a formed matrix before tridiagonalising it would have been
// cheaper, if it is likely to need fewer.
std::optional<Index> matrix_pass_budget(Index size, Index count, Precision tiles);

}  // namespace rankfold
