# Sourced by the other scripts.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export PIP_DISABLE_PIP_VERSION_CHECK=1

# install_into_venv EXTRAS: builds this checkout's wheel into build/wheel, and installs it in .venv,
# which it activates.
install_into_venv() {
  [ -x "$root/.venv/bin/python" ] || "${PYTHON:-python3}" -m venv "$root/.venv"
  source "$root/.venv/bin/activate"
  echo "Building rankfold into .venv, which takes about two minutes." >&2
  rm -rf "$root/build/wheel"
  python -m pip wheel --quiet --no-deps --wheel-dir "$root/build/wheel" "$root"
  local wheel=("$root"/build/wheel/*.whl)
  python -m pip install --quiet --no-deps --force-reinstall "$wheel"
  python -m pip install --quiet "$wheel[$1]"
}

# build_native NAME [CMake options]: builds the library and its tests in build/NAME, without Python.
build_native() {
  local folder=$root/build/$1
  shift
  cmake -S "$root" -B "$folder" --log-level=WARNING -DRANKFOLD_TESTS=ON \
    -DRANKFOLD_WERROR="${RANKFOLD_WERROR:-OFF}" "$@"
  cmake --build "$folder" --parallel "$(getconf _NPROCESSORS_ONLN)" >/dev/null
}
