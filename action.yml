name: arcus check
description: Fails on anything in an agent plugin that a host would silently ignore, and shows each finding on its line.
inputs:
  args:
    description: More arguments for `arcus check`, separated by spaces, such as `--strict --drift`.
    default: ""
runs:
  using: composite
  steps:
    - id: prebuilt
      name: Fetch arcus, if this revision has its checksum
      shell: bash
      run: |
        rm -rf "$RUNNER_TEMP/arcus"
        for python in python3 python; do
          "$python" -c 'import sys; sys.exit(sys.version_info < (3, 9))' 2>/dev/null || continue
          "$python" -E -B "$GITHUB_ACTION_PATH/packaging/prebuilt.py" "$RUNNER_TEMP/arcus/bin"
          break
        done
        if [ -d "$RUNNER_TEMP/arcus/bin" ]; then echo "fetched=true" >> "$GITHUB_OUTPUT"; fi
    # A tag or a branch can move, so the cache goes by the source itself.
    - id: source
      name: Hash the source of arcus
      if: steps.prebuilt.outputs.fetched != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.toml Cargo.lock build.rs src hosts -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "hash=$hash" >> "$GITHUB_OUTPUT"
    - id: cache
      if: steps.prebuilt.outputs.fetched != 'true'
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/arcus
        key: arcus-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - name: Compile arcus
      if: steps.prebuilt.outputs.fetched != 'true' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      # Away from the repository, whose own toolchain file may name an older Rust.
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path . --root "$RUNNER_TEMP/arcus"
    - name: Check the plugin
      shell: bash
      env:
        ARGS: ${{ inputs.args }}
      run: |
        echo "$RUNNER_TEMP/arcus/bin" >> "$GITHUB_PATH"
        read -r -d '' -a args <<< "$ARGS" || true
        "$RUNNER_TEMP/arcus/bin/arcus" check --format github ${args[@]+"${args[@]}"}
