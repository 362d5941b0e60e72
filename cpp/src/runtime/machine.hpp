// What this process may use.
#pragma once

namespace rankfold {

enum class InstructionSet { baseline, avx2, avx512 };

// The best set that both the CPU and RANKFOLD_ISA allow.
InstructionSet usable_instruction_set();

int default_thread_count();

// Physical memory, or the cgroup's limit where that is lower.
double memory_limit_bytes();

}  // namespace rankfold
