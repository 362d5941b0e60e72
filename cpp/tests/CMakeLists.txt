find_package(Threads REQUIRED)

add_executable(rankfold_tests main.cpp linalg.cpp pca.cpp)
rankfold_configure(rankfold_tests)
target_link_libraries(rankfold_tests PRIVATE rankfold::rankfold Threads::Threads)

foreach(isa baseline avx2 avx512)
  add_test(NAME core_${isa} COMMAND rankfold_tests)
  set_tests_properties(core_${isa} PROPERTIES ENVIRONMENT RANKFOLD_ISA=${isa})
endforeach()
