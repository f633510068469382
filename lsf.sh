#!/usr/bin/env bash
# Runs lsf from this checkout, after installing the pinned packages into .venv if need be.
#   ./lsf.sh demo      any lsf command
#   ./lsf.sh test      the tests, with any further arguments for pytest
#   ./lsf.sh install   nothing more than the installing
# PYTHON chooses the interpreter.
set -euo pipefail
root=$(cd "$(dirname "$0")" && pwd)
venv=$root/.venv

# Each is tried outside the checkout too, since pyenv runs nothing in it without the version that it names.
find_python() {
  local name folder
  for name in ${PYTHON:-"python$(cat "$root/.python-version")" python3 python3.15}; do
    for folder in "$root" /; do
      (cd "$folder" && "$name" -c 'import sys; assert sys.version_info >= (3, 14); print(sys.executable)') 2>/dev/null && return
    done
  done
  echo "lsf needs Python 3.14 or later. Install it, or name it with PYTHON=/path/to/python." >&2
  return 1
}

wanted=$(cat "$root/requirements.txt" "$root/pyproject.toml" "$root/.python-version" | cksum)
if [ "$(cat "$venv/installed" 2>/dev/null)" != "$wanted" ]; then
  python=$(find_python)
  echo "Installing the pinned packages into $venv, which takes a minute or two." >&2
  "$python" -m venv --clear "$venv"
  # The list is complete but for labmaze, which dm-control declares and does not need here.
  "$venv/bin/python" -m pip install --quiet --no-deps --require-hashes -r "$root/requirements.txt"
  "$venv/bin/python" -m pip install --quiet --no-deps --editable "$root"
  "$venv/bin/python" -m compileall -q "$root/lsf"  # pip does so for all but an editable package
  echo "$wanted" > "$venv/installed"
fi

# Three test workers suit two cores, since one often waits for a kernel that another is compiling.
case "${1-}" in
  install) ;;
  test) cd "$root" && exec "$venv/bin/python" -m pytest -n 3 --dist loadfile "${@:2}" ;;
  *) exec "$venv/bin/lsf" "$@" ;;
esac
