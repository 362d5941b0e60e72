#include "kernels/dispatch.hpp"

#include <atomic>

#include "rankfold/runtime.hpp"
#include "runtime/machine.hpp"

namespace rankfold::kernels {
namespace {

const Kernels* choose() {
  [[maybe_unused]] const InstructionSet usable = usable_instruction_set();
#if defined(RANKFOLD_X86_KERNELS)
  if (usable == InstructionSet::avx512) return &avx512;
  if (usable == InstructionSet::avx2) return &avx2;
#endif
  return &baseline;
}

// Not a function-local static, whose guard is a lock.
std::atomic<const Kernels*> chosen{nullptr};

}  // namespace

const Kernels& active() {
  if (!chosen.load(std::memory_order_relaxed)) chosen.store(choose(), std::memory_order_relaxed);
  return *chosen.load(std::memory_order_relaxed);
}

}  // namespace rankfold::kernels

const char* rankfold::instruction_set() { return kernels::active().name; }
