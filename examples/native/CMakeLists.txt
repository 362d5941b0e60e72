cmake_minimum_required(VERSION 3.21)
project(rankfold_examples C CXX)

# With RANKFOLD_SOURCE, rankfold is built as part of this project. Otherwise an installed one is found.
if(RANKFOLD_SOURCE)
  add_subdirectory(${RANKFOLD_SOURCE} rankfold)
else()
  find_package(rankfold CONFIG REQUIRED)
endif()

add_executable(score_rows score_rows.c)
set_target_properties(score_rows PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(score_rows PRIVATE -Wall -Wextra -pedantic)
target_link_libraries(score_rows PRIVATE rankfold::rankfold)

add_executable(fit_plane fit_plane.cpp)
target_link_libraries(fit_plane PRIVATE rankfold::rankfold)
