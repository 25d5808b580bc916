#!/usr/bin/env bash
# A release on loopback, and each way in which a new user gets arcus from it. The tests and the benchmark source this.
checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
tools=$("$checkout/tests/pinned-tools/install")
work=$(mktemp -d)
trap 'kill "${server:-}" 2>/dev/null; rm -rf "$work"' EXIT
export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.invalid

fail() {
  echo "packages: $1" >&2
  exit 1
}

# commit_and_tag TAG
commit_and_tag() {
  git -C "$work/origin" add --all
  git -C "$work/origin" commit --quiet --message "$1"
  git -C "$work/origin" tag "$1"
}

# publish FOLDER: does what the release workflow does with what was built there. The tag `unpinned` is the commit before.
publish() {
  cp -R "$1" "$work/release"
  mkfifo "$work/address"
  "$tools/python" "$checkout/tests/packages/serve.py" "$work/release" >"$work/address" 2>"$work/requests" &
  server=$!
  read -r address <"$work/address"
  git init --quiet "$work/origin"
  git -C "$checkout" ls-files -z --cached --others --exclude-standard ':!packaging/prebuilt.json' |
    tar --null -cf - -C "$checkout" -T - | tar -xf - -C "$work/origin"
  commit_and_tag unpinned
  "$tools/python" -B "$work/origin/packaging/release.py" --out "$work/release" pin "$address"
  commit_and_tag released

  mkdir "$work/bin"
  ln -s "$(node --print process.execPath)" "$(command -v npm)" "$(command -v npx)" "$(command -v git)" "$work/bin/"
  ln -s "$tools"/{pre-commit,uv,uvx,pipx} "$(realpath "$tools/python")" "$work/bin/"
  ln -s "$(realpath "$tools/python")" "$work/bin/python3"
  new_user
  if as_user sh -c 'command -v cargo || command -v rustc || command -v arcus'; then
    fail "the user is not meant to have that"
  fi
}

# Goes to a copy of the example, with a home folder in which nothing is installed or cached.
new_user() {
  home=$(mktemp -d "$work/a user.XXXX")
  cp -R "$checkout/fixtures/review-kit" "$home/kit"
  cd "$home/kit" || exit
  rm -rf dist
}

# Runs a command with no Rust, and with no index but the one on loopback.
as_user() {
  env -i HOME="$home" PATH="$work/bin:/usr/bin:/bin" PIP_CONFIG_FILE=/dev/null UV_NO_CONFIG=1 \
    PIP_INDEX_URL="$address/simple" PIP_DISABLE_PIP_VERSION_CHECK=1 UV_DEFAULT_INDEX="$address/simple" \
    npm_config_registry="$address/registry" npm_config_audit=false npm_config_update_notifier=false \
    GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.invalid "$@"
}

# use_hooks TAG HOOKS
use_hooks() {
  printf 'repos:\n  - {repo: "file://%s", rev: %s, hooks: [%s]}\n' "$work/origin" "$1" "$2" >.pre-commit-config.yaml
  git init --quiet
  git add --all
}

# Each of these ends with the example built in dist/.
with_pip() {
  as_user python3 -m venv "$home/venv"
  as_user "$home/venv/bin/pip" install --quiet arcus-compiler
  as_user "$home/venv/bin/arcus" build
}

with_uvx() {
  as_user uvx --from arcus-compiler arcus build
}

with_pipx() {
  as_user pipx run --spec arcus-compiler arcus build
}

with_npx() {
  as_user npx --yes arcus-compiler build
}

with_pre_commit() {
  use_hooks released "{id: arcus-build}"
  as_user pre-commit run --all-files
}
