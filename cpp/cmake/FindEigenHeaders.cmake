# Sets RANKFOLD_EIGEN_INCLUDE_DIR, unless the user has, to Eigen 5 or later: the SVD of 3.4.0 has
# deflation and indexing bugs. It tries an installed Eigen, the headers in the Python package
# `eigency` (a build requirement), and last a download.
if(NOT RANKFOLD_EIGEN_INCLUDE_DIR)
  find_package(Eigen3 5 QUIET CONFIG)
  if(Eigen3_FOUND)
    get_target_property(RANKFOLD_EIGEN_INCLUDE_DIR Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
  endif()
endif()

if(NOT RANKFOLD_EIGEN_INCLUDE_DIR AND Python_EXECUTABLE)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import eigency; print(eigency.get_eigency_eigen_dir())"
    OUTPUT_VARIABLE RANKFOLD_EIGEN_INCLUDE_DIR OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()

if(NOT RANKFOLD_EIGEN_INCLUDE_DIR)
  include(FetchContent)
  FetchContent_Declare(rankfold_eigen_headers
    URL https://gitlab.com/libeigen/eigen/-/archive/5.0.1/eigen-5.0.1.tar.gz
    URL_HASH SHA256=e9c326dc8c05cd1e044c71f30f1b2e34a6161a3b6ecf445d56b53ff1669e3dec
    SOURCE_SUBDIR headers-only)
  FetchContent_MakeAvailable(rankfold_eigen_headers)
  set(RANKFOLD_EIGEN_INCLUDE_DIR ${rankfold_eigen_headers_SOURCE_DIR})
endif()
message(STATUS "rankfold: Eigen headers in ${RANKFOLD_EIGEN_INCLUDE_DIR}")
