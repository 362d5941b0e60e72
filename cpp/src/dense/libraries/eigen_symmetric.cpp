#include <Eigen/Eigenvalues>
#include <stdexcept>

#include "dense/libraries/eigen.hpp"
#include "dense/libraries/eigen_bridge.hpp"

namespace rankfold {

Eigenpairs eigen_eigenpairs(ConstSpan symmetric) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(to_eigen(symmetric));
  if (solver.info() != Eigen::Success) {
    throw std::runtime_error("The symmetric eigensolver did not converge.");
  }
  // Eigen's order is ascending.
  const Index size = symmetric.rows;
  const double* values = solver.eigenvalues().data();
  return {Values(std::reverse_iterator(values + size), std::reverse_iterator(values)),
          Matrix(ConstSpan{&solver.eigenvectors()(0, size - 1), size, size, -size, 1})};
}

}  // namespace rankfold
