if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  message(FATAL_ERROR "rankfold's kernels use the vector types of GCC and Clang. Use one of those.")
endif()

find_package(Threads REQUIRED)
include(cmake/FindEigenHeaders.cmake)

function(rankfold_configure target)
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>)
  # Only the kernels decide where a multiply and an add are fused.
  target_compile_options(${target} PRIVATE -Wall -Wextra -ffp-contract=off -fno-math-errno
                                           $<$<BOOL:${RANKFOLD_WERROR}>:-Werror>)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_EXTENSIONS OFF)
  if(RANKFOLD_PYTHON)
    set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden
                                               VISIBILITY_INLINES_HIDDEN ON)
  endif()
endfunction()

# First, since these take longest to compile. -O3 would add a third to that, and no speed.
add_library(rankfold_eigen OBJECT src/dense/libraries/eigen_svd.cpp
                                  src/dense/libraries/eigen_symmetric.cpp
                                  src/dense/libraries/eigen_qr.cpp)
rankfold_configure(rankfold_eigen)
target_include_directories(rankfold_eigen SYSTEM PRIVATE ${RANKFOLD_EIGEN_INCLUDE_DIR})
# A namespace of its own keeps it from merging with the host program's Eigen.
target_compile_definitions(rankfold_eigen PRIVATE EIGEN_DONT_PARALLELIZE Eigen=RankfoldEigen)
target_compile_options(rankfold_eigen PRIVATE $<$<CONFIG:Release>:-O2>)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(libraries/eigen_[a-z]+|kernels/(byte_)?kernels)\\.cpp$")
if(RANKFOLD_PYTHON)
  list(FILTER sources EXCLUDE REGEX "/storage/[a-z_]+\\.cpp$")
else()
  list(APPEND sources capi/boundary.cpp capi/matrices.cpp capi/pca.cpp)
endif()
add_library(rankfold $<TARGET_OBJECTS:rankfold_eigen> ${sources})
# Parsing the standard headers once per batch halves the build time.
set_target_properties(rankfold PROPERTIES UNITY_BUILD ${RANKFOLD_UNITY} UNITY_BUILD_BATCH_SIZE 12)
add_library(rankfold::rankfold ALIAS rankfold)
rankfold_configure(rankfold)
target_link_libraries(rankfold PRIVATE Threads::Threads)
set_target_properties(rankfold PROPERTIES VERSION ${PROJECT_VERSION} WINDOWS_EXPORT_ALL_SYMBOLS ON
                                          SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(RANKFOLD_SYSTEM_LAPACK)
  find_package(LAPACK REQUIRED)
  target_link_libraries(rankfold PRIVATE LAPACK::LAPACK)
  target_compile_definitions(rankfold PRIVATE RANKFOLD_SYSTEM_LAPACK)
endif()

function(rankfold_add_kernels source name)
  add_library(rankfold_${name} OBJECT src/kernels/${source}.cpp)
  rankfold_configure(rankfold_${name})
  target_compile_definitions(rankfold_${name} PRIVATE RANKFOLD_KERNEL_SET=${name})
  target_compile_options(rankfold_${name} PRIVATE ${ARGN})
  # Link-time optimisation could move wide instructions into baseline code.
  set_target_properties(rankfold_${name} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
  target_sources(rankfold PRIVATE $<TARGET_OBJECTS:rankfold_${name}>)
endfunction()

rankfold_add_kernels(kernels baseline)
rankfold_add_kernels(byte_kernels bytes_baseline)
include(CheckCXXCompilerFlag)
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" RANKFOLD_X86_64)
if(RANKFOLD_X86_64)
  set(avx2 -mavx2 -mfma)
  set(avx512 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma)
  rankfold_add_kernels(kernels avx2 ${avx2})
  rankfold_add_kernels(kernels avx512 ${avx512})
  rankfold_add_kernels(byte_kernels bytes_avx2 ${avx2})
  rankfold_add_kernels(byte_kernels bytes_avx512 ${avx512})
  rankfold_add_kernels(byte_kernels bytes_avx512_vnni ${avx512} -mavx512vnni)
  target_compile_definitions(rankfold PRIVATE RANKFOLD_X86_KERNELS)
  check_cxx_compiler_flag(-mavxvnni RANKFOLD_HAS_AVX_VNNI) # from GCC 11 and Clang 12
  if(RANKFOLD_HAS_AVX_VNNI)
    rankfold_add_kernels(byte_kernels bytes_avx2_vnni ${avx2} -mavxvnni)
    target_compile_definitions(rankfold PRIVATE RANKFOLD_AVX_VNNI)
  endif()
endif()

if(RANKFOLD_PYTHON)
  add_subdirectory(python)
else()
  include(cmake/Install.cmake)
endif()
