/* Scoring one row calls neither the allocator nor a lock. This program counts both, by standing in
 * for glibc's functions. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <rankfold/rankfold.h>
#include <stdio.h>

void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void* __libc_memalign(size_t, size_t);

static _Atomic long calls;

void* malloc(size_t size) { return ++calls, __libc_malloc(size); }
void* calloc(size_t count, size_t size) { return ++calls, __libc_calloc(count, size); }
void* realloc(void* memory, size_t size) { return ++calls, __libc_realloc(memory, size); }
void* aligned_alloc(size_t unit, size_t size) { return ++calls, __libc_memalign(unit, size); }

int pthread_mutex_lock(pthread_mutex_t* mutex) {
  int (*lock)(pthread_mutex_t*);
  *(void**)&lock = dlsym(RTLD_NEXT, "pthread_mutex_lock");
  return ++calls, lock(mutex);
}

enum { kRows = 300, kFeatures = 1500, kComponents = 280 };
static float table[kRows * kFeatures], scores[kComponents];
static double wide_row[kFeatures], wide_scores[kComponents];

int main(void) {
  unsigned state = 1;
  for (int i = 0; i < kRows * kFeatures; ++i) table[i] = (float)((state = state * 69069 + 1) >> 20);
  rankfold_pca_options options = RANKFOLD_PCA_DEFAULTS;
  options.n_components = kComponents;
  options.whiten = 1;
  rankfold_pca* model;
  if (rankfold_pca_fit(rankfold_floats(table, kRows, kFeatures), NULL, &options, &model)) return 1;

  const long in_fit = calls;
  int failed = 0;
  for (int i = 0; i < kRows; ++i) {
    failed |= rankfold_pca_transform(model, rankfold_floats(table + i * kFeatures, 1, kFeatures),
                                     rankfold_floats(scores, 1, kComponents));
    failed |= rankfold_pca_transform(model, rankfold_doubles(wide_row, 1, kFeatures),
                                     rankfold_doubles(wide_scores, 1, kComponents));
  }
  const long in_transform = calls - in_fit;
  printf("allocations and locks: %ld in the fit, %ld in transform\n", in_fit, in_transform);
  rankfold_pca_free(model);
  return failed || in_fit == 0 || in_transform != 0;
}
