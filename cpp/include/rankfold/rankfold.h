/* The C99 interface. No function throws, and each that can fail returns a status. */
#ifndef RANKFOLD_H
#define RANKFOLD_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum rankfold_status {
  RANKFOLD_OK = 0,
  RANKFOLD_NOT_CONVERGED = 1, /* the results are written, but miss the accuracy rule */
  RANKFOLD_INVALID_ARGUMENT = 2,
  RANKFOLD_NON_FINITE_INPUT = 3,
  RANKFOLD_OUT_OF_MEMORY = 4,
  RANKFOLD_BAD_MODEL_FILE = 5,
  RANKFOLD_IO_ERROR = 6,
  RANKFOLD_INTERNAL_ERROR = 7
} rankfold_status;

/* Why this thread's last call that did not return RANKFOLD_OK did not. Never null. */
const char* rankfold_last_error(void);

rankfold_status rankfold_set_num_threads(int count);

/* Matrices */

typedef enum rankfold_type { RANKFOLD_FLOAT64 = 0, RANKFOLD_FLOAT32 = 1 } rankfold_type;

/* Entry (i, j) is data[i * row_stride + j * col_stride]. Inputs are never written to. A call's
 * matrices all have one type, and its outputs must not overlap its inputs. */
typedef struct rankfold_matrix {
  const void* data;
  rankfold_type type;
  ptrdiff_t rows, cols, row_stride, col_stride;
} rankfold_matrix;

/* Row-major. */
rankfold_matrix rankfold_doubles(const double* data, ptrdiff_t rows, ptrdiff_t cols);
rankfold_matrix rankfold_floats(const float* data, ptrdiff_t rows, ptrdiff_t cols);

/* The transpose of the same memory: use it for column-major data. */
rankfold_matrix rankfold_transposed(rankfold_matrix a);

/* PCA. Any number of threads may use one model at once. */

typedef struct rankfold_pca rankfold_pca;

/* Start from RANKFOLD_PCA_DEFAULTS. A null pointer to options means those. */
typedef struct rankfold_pca_options {
  size_t size;            /* of this struct, which lets later versions extend it */
  ptrdiff_t n_components; /* 0 for all */
  double variance_share;  /* if not 0, the fewest components that reach this share instead */
  int scale, whiten;
  double ddof;
  const char* solver; /* as Python's svd_solver; null for "auto" */
  double tol;
  ptrdiff_t max_iter; /* 0 for the solver's default */
  uint64_t seed;
} rankfold_pca_options;

#define RANKFOLD_PCA_DEFAULTS {sizeof(rankfold_pca_options), 0, 0.0, 0, 0, 1.0, NULL, 0.0, 0, 0}

/* `weights` is null, or holds one frequency per row. `*model` is null after an error; otherwise,
 * and also after RANKFOLD_NOT_CONVERGED, the caller frees it. */
rankfold_status rankfold_pca_fit(rankfold_matrix table, const double* weights,
                                 const rankfold_pca_options* options, rankfold_pca** model);
rankfold_status rankfold_pca_load(const char* path, rankfold_pca** model);
rankfold_status rankfold_pca_save(const rankfold_pca* model, const char* path);
void rankfold_pca_free(rankfold_pca* model);

/* These give 0 or null for a null model, and the last also if the model has no such name. */
ptrdiff_t rankfold_pca_n_features(const rankfold_pca* model);
ptrdiff_t rankfold_pca_n_components(const rankfold_pca* model);
const char* rankfold_pca_feature_name(const rankfold_pca* model, ptrdiff_t feature);

typedef enum rankfold_pca_field {
  RANKFOLD_PCA_COMPONENTS = 0, /* n_components x n_features, row-major */
  RANKFOLD_PCA_MEAN = 1,       /* this and the next have n_features entries */
  RANKFOLD_PCA_SCALE = 2,
  RANKFOLD_PCA_EXPLAINED_VARIANCE = 3, /* this and the rest have n_components */
  RANKFOLD_PCA_EXPLAINED_VARIANCE_RATIO = 4,
  RANKFOLD_PCA_SINGULAR_VALUES = 5,
  RANKFOLD_PCA_VARIANCE_ERROR = 6,
  RANKFOLD_PCA_ANGLE_ERROR = 7
} rankfold_pca_field;

/* Copies a field, which must have exactly `count` entries. */
rankfold_status rankfold_pca_get(const rankfold_pca* model, rankfold_pca_field field,
                                 double* values, ptrdiff_t count);

/* One row that is finite allocates nothing and takes no lock. */
rankfold_status rankfold_pca_transform(const rankfold_pca* model, rankfold_matrix rows,
                                       rankfold_matrix scores);
rankfold_status rankfold_pca_inverse_transform(const rankfold_pca* model, rankfold_matrix scores,
                                               rankfold_matrix rows);

/* PCA of rows that arrive in batches. A call that fails leaves the stream as it was. */

typedef struct rankfold_stream rankfold_stream;

rankfold_status rankfold_stream_create(rankfold_stream** stream);
rankfold_status rankfold_stream_add(rankfold_stream* stream, rankfold_matrix batch,
                                    const double* weights);
rankfold_status rankfold_stream_merge(rankfold_stream* stream, const rankfold_stream* other);
rankfold_status rankfold_stream_solve(const rankfold_stream* stream,
                                      const rankfold_pca_options* options, rankfold_pca** model);
/* The file is that of Python's IncrementalPCA, with these options. */
rankfold_status rankfold_stream_save(const rankfold_stream* stream,
                                     const rankfold_pca_options* options, const char* path);
rankfold_status rankfold_stream_load(const char* path, rankfold_stream** stream);
void rankfold_stream_free(rankfold_stream* stream);

/* Factorisations of an m x n matrix, with k = min(m, n) unless given. */

/* `u` is m x k or m x m, and `vh` is k x n or n x n; either may be null. `s` takes k values. */
rankfold_status rankfold_svd(rankfold_matrix a, const rankfold_matrix* u, double* s,
                             const rankfold_matrix* vh);

/* A negative cut-off selects the default rank rule. */
#define RANKFOLD_DEFAULT_CUT_OFF (-1.0)

rankfold_status rankfold_pinv(rankfold_matrix a, double rtol, rankfold_matrix inverse);

/* One solution in each column of `x` for each of `b`. `rank` may be null. With the default cut-off,
 * a column that is tiny beside the others and explains nothing is dropped as rounding noise. */
rankfold_status rankfold_lstsq(rankfold_matrix a, rankfold_matrix b, double rcond,
                               rankfold_matrix x, ptrdiff_t* rank);

/* Start from RANKFOLD_ITERATION_DEFAULTS. A null pointer to options means those. */
typedef struct rankfold_iteration_options {
  size_t size;
  double tol;         /* 0 for the solver's default */
  ptrdiff_t max_iter; /* likewise */
  uint64_t seed;
  const double* x0; /* starts power iteration, if not null */
} rankfold_iteration_options;

#define RANKFOLD_ITERATION_DEFAULTS {sizeof(rankfold_iteration_options), 0.0, 0, 0, NULL}

/* `u` is m x k and `vh` is k x n. `s` and `residuals`, which may be null, take k values. */
rankfold_status rankfold_truncated_svd(rankfold_matrix a, ptrdiff_t k,
                                       const rankfold_iteration_options* options, rankfold_matrix u,
                                       double* s, rankfold_matrix vh, double* residuals);

/* `vectors` is n x k. `values` and `residuals`, which may be null, take k values. */
rankfold_status rankfold_power_iteration(rankfold_matrix a, ptrdiff_t k,
                                         const rankfold_iteration_options* options, double* values,
                                         rankfold_matrix vectors, double* residuals);

#ifdef __cplusplus
}
#endif

#endif
