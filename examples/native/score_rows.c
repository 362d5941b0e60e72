/* Scores rows of numbers from standard input, one at a time, with a model that Python saved. */
#include <rankfold/rankfold.h>
#include <stdio.h>
#include <stdlib.h>

static void check(rankfold_status status) {
  if (status == RANKFOLD_OK) return;
  fprintf(stderr, "%s\n", rankfold_last_error());
  exit(1);
}

static int read_row(double* row, ptrdiff_t count) {
  for (ptrdiff_t j = 0; j < count; ++j) {
    if (scanf("%lf", &row[j]) != 1) return 0;
  }
  return 1;
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: score_rows MODEL < ROWS\n");
    return 2;
  }
  rankfold_pca* model;
  check(rankfold_pca_load(argv[1], &model));
  const ptrdiff_t d = rankfold_pca_n_features(model), k = rankfold_pca_n_components(model);
  double* row = malloc(sizeof(double) * (size_t)(d + k));
  if (!row) return 1;
  double* scores = row + d;

  while (read_row(row, d)) {
    check(
        rankfold_pca_transform(model, rankfold_doubles(row, 1, d), rankfold_doubles(scores, 1, k)));
    for (ptrdiff_t i = 0; i < k; ++i) printf(i + 1 < k ? "%.17g " : "%.17g\n", scores[i]);
  }
  free(row);
  rankfold_pca_free(model);
  return 0;
}
