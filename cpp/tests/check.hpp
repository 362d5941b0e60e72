// The little that the native tests need of a framework.
#pragma once

#include <cmath>
#include <stdexcept>
#include <string>

namespace tests {

bool enrol(const char* name, void (*body)());

inline void check(bool passed, const char* text, const char* file, int line) {
  if (!passed) throw std::runtime_error(file + (":" + std::to_string(line)) + ": " + text);
}

template <class Error, class Call>
bool throws(Call call) {
  try {
    call();
  } catch (const Error&) {
    return true;
  }
  return false;
}

inline bool near(double got, double want, double tolerance) {
  return std::abs(got - want) <= tolerance;
}

}  // namespace tests

#define TEST(name)                                                        \
  static void name();                                                     \
  [[maybe_unused]] static const bool name##_ = tests::enrol(#name, name); \
  static void name()

#define CHECK(...) tests::check((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
