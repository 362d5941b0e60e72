// Finds the plane through some points, and saves the model for Python to read.
#include <cstdio>
#include <rankfold/rankfold.hpp>
#include <vector>

int main(int argc, char** argv) {
  std::vector<double> points;  // on the plane 2x - y + 2z = 0
  for (double x = 0; x < 10; ++x) {
    for (double z = 0; z < 5; ++z) points.insert(points.end(), {x, 2 * x + 2 * z, z});
  }
  const auto model = rankfold::fit_pca(rankfold::row_major(points.data(), 50, 3));
  const double* normal = &model.components[2 * 3];
  std::printf("normal %.4f %.4f %.4f\n", normal[0], normal[1], normal[2]);
  if (argc > 1) rankfold::save(model, argv[1]);
}
