#!/usr/bin/env bash
# AVX code can reach an older CPU in three ways: through a symbol that the linker may share, through
# an initialiser that runs at start-up, or by being compiled into a baseline object.
set -euo pipefail
wide=0 baseline=0
while read -r object; do
  if [[ $object == */rankfold_avx* || $object == */rankfold_bytes_avx* ]]; then
    wide=$((wide + 1))
    if nm -C --defined-only --extern-only "$object" | grep -Ev ' rankfold::kernels::(bytes_)?avx(2|512)(_vnni)?$' ||
      objdump -h "$object" | grep -E 'init_array|\.ctors'; then
      echo "$object exports more than its table" && exit 1
    fi
  else
    baseline=$((baseline + 1))
    if objdump -d --no-show-raw-insn "$object" | grep -E ':\s+v[a-z0-9]+ |%[yz]mm'; then
      echo "$object has AVX instructions" && exit 1
    fi
  fi
done < <(find "$1" -name '*.o')
echo "checked $wide wide and $baseline baseline objects"
[[ $wide -ge 5 && $baseline -gt 0 ]]
