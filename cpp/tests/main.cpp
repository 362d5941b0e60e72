#include <cstdio>
#include <utility>
#include <vector>

#include "check.hpp"
#include "rankfold/runtime.hpp"

static std::vector<std::pair<const char*, void (*)()>>& all_tests() {
  static std::vector<std::pair<const char*, void (*)()>> list;
  return list;
}

bool tests::enrol(const char* name, void (*body)()) {
  all_tests().emplace_back(name, body);
  return true;
}

int main() {
  int failures = 0;
  for (const auto& [name, body] : all_tests()) {
    try {
      body();
    } catch (const std::exception& error) {
      std::printf("FAILED %s: %s\n", name, error.what());
      ++failures;
    }
  }
  std::printf("%zu tests, %d failed, on %s\n", all_tests().size(), failures,
              rankfold::instruction_set());
  return failures > 0;
}
