# Sourced by the other scripts. `install_into_venv EXTRAS` builds this checkout into .venv and
# activates that.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

install_into_venv() {
  [ -x "$root/.venv/bin/python" ] || "${PYTHON:-python3}" -m venv "$root/.venv"
  source "$root/.venv/bin/activate"
  echo "Building rankfold into .venv, which takes a minute or two." >&2
  python -m pip install --quiet --disable-pip-version-check "$root[$1]"
}
