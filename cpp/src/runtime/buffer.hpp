#pragma once

#include <memory>

#include "rankfold/view.hpp"

namespace rankfold {

// Throws OutOfMemory if the process cannot take this much more. With overcommitted memory the
// allocation would succeed, and the process be killed on first use.
void require_memory(double bytes);

void* allocate_aligned(double bytes);

struct FreeAligned {
  void operator()(void* memory) const;
};

// Uninitialised storage that starts on a cache line.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Index rows, Index cols = 1)
      : data_(static_cast<T*>(allocate_aligned(double(rows) * double(cols) * sizeof(T)))) {}

  T* data() const { return data_.get(); }

 private:
  std::unique_ptr<T, FreeAligned> data_;
};

}  // namespace rankfold
