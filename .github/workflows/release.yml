# A tag that equals the crate's version becomes a release with a binary for each system.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - name: Build
        run: |
          rustup target add "$TARGET"
          # The allocator is written in C.
          if [[ $TARGET == *-musl ]]; then sudo apt-get update -qq && sudo apt-get install -y -qq musl-tools; fi
          cargo install --locked --path . --target "$TARGET" --root "$RUNNER_TEMP/built" --no-track
      - name: Try the binary
        run: |
          arcus=$RUNNER_TEMP/built/bin/arcus
          test "$("$arcus" --version)" = "arcus ${GITHUB_REF_NAME#v}"
          "$arcus" -C fixtures/review-kit package
      - name: Pack
        run: |
          name=arcus-${GITHUB_REF_NAME#v}-$TARGET
          mkdir "$name" archives
          cp "$RUNNER_TEMP"/built/bin/* LICENSE README.md "$name"
          "$name/arcus" generate man > "$name/arcus.1"
          tar -czf "archives/$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: archives
  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes -- *.tar.gz SHA256SUMS
