#!/usr/bin/env bash
# Runs lsf from this checkout, after installing the pinned packages into .venv if need be.
#   ./lsf.sh demo      any lsf command
#   ./lsf.sh test      the tests, with any further arguments for pytest
#   ./lsf.sh install   nothing more than the installing
set -euo pipefail
root=$(cd "$(dirname "$0")" && pwd)
venv=$root/.venv

wanted=$(cat "$root/requirements.txt" "$root/pyproject.toml" | cksum)
if [ "$(cat "$venv/installed" 2>/dev/null)" != "$wanted" ]; then
  echo "Installing the pinned packages into $venv, which takes a minute or two." >&2
  "${PYTHON:-python3}" -m venv "$venv"
  "$venv/bin/python" -m pip install --quiet --require-hashes -r "$root/requirements.txt"
  "$venv/bin/python" -m pip install --quiet --no-deps --editable "$root"
  echo "$wanted" > "$venv/installed"
fi

case "${1-}" in
  install) ;;
  test) cd "$root" && exec "$venv/bin/python" -m pytest -n 2 --dist loadfile "${@:2}" ;;
  *) exec "$venv/bin/lsf" "$@" ;;
esac
