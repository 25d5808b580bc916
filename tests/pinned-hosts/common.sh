#!/usr/bin/env bash
# What installing a host takes, whether at its pin or at its newest release. The scripts beside it source this.
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
node_version=$(sed -n 's/.*"node": "\(.*\)".*/\1/p' "$here/package.json")
python_version=$(cat "$here/python-version")
export npm_config_loglevel=error npm_config_audit=false npm_config_fund=false

fail() {
  echo "pinned-hosts: $1" >&2
  exit 2
}

# need PROGRAM DEBIAN-PACKAGE
need() {
  command -v "$1" >/dev/null && return
  if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
    fail "install $2 first"
  fi
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$2" >/dev/null
}

# lock FOLDER: waits until no other script works there.
lock() {
  mkdir -p "$1"
  if command -v flock >/dev/null; then
    exec 9>"$1/lock"
    flock 9
  fi
}

# install_node PREFIX: puts `node` and `npm` into PREFIX/bin.
install_node() {
  if [ "$(node --version 2>/dev/null)" = "v$node_version" ]; then
    ln -s "$(node --print process.execPath)" "$(command -v npm)" "$1/bin/"
  elif command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$1/node" --channel conda-forge "nodejs=$node_version"
    ln -s "$1/node/bin/node" "$1/node/bin/npm" "$1/bin/"
  else
    fail "put Node $node_version on PATH, or micromamba, which can fetch it"
  fi
}

# install_python PREFIX: makes PREFIX/python, with a pip of its own.
install_python() {
  if [ "$(python3 --version 2>/dev/null)" = "Python $python_version" ]; then
    python3 -m venv "$1/python"
  elif command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$1/python" --channel conda-forge "python=$python_version" pip
  else
    fail "put Python $python_version on PATH, or micromamba, which can fetch it"
  fi
}

# Completes the code-server in this folder. Its own script would also compile native modules that the chat does not use.
finish_code_server() {
  local folder
  for folder in lib/vscode lib/vscode/extensions; do
    # Its terminal's packages are betas, whose peer ranges need not agree with each other.
    (cd "node_modules/code-server/$folder" && npm install --omit=dev --ignore-scripts --legacy-peer-deps)
  done
}
