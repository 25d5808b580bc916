# Releases the version in Cargo.toml. It is started by hand, and makes the tag itself, since the tagged commit has to
# hold the checksums of binaries that are built before it.
name: Release
on: workflow_dispatch
permissions:
  contents: read
concurrency: release
defaults:
  run:
    shell: bash
jobs:
  build:
    if: github.ref_name == github.event.repository.default_branch
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-latest, target: aarch64-unknown-linux-musl }
          - { os: ubuntu-latest, target: x86_64-pc-windows-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: python3 packaging/release.py build --target ${{ matrix.target }}
      - run: editors/vscode/pack target/packages
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/packages
  try:
    needs: build
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: windows-latest, target: x86_64-pc-windows-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: packages
      - name: Install the wheel and the npm packages, and package the example with each
        run: |
          pip install --no-index packages/*.whl
          arcus -C fixtures/review-kit package
          npm install --offline --prefix tried ./packages/npm/*.tgz
          tried/node_modules/.bin/arcus -C fixtures/review-kit package
      - name: Fetch the wheel as pre-commit does, from a folder in place of the release
        run: |
          python packaging/release.py --out packages pin "$(python -c 'import pathlib; print(pathlib.Path("packages").resolve().as_uri())')"
          pip install --no-index --force-reinstall .
      - uses: ./
        with:
          args: -C fixtures/review-kit
  github:
    needs: try
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v4
        with:
          path: downloads
      - name: Write the checksums
        run: |
          # One after another, since each has a copy of the main npm package.
          mkdir -p target/packages
          for folder in downloads/*; do cp -R "$folder/." target/packages; done
          tag=v$(cargo metadata --no-deps --format-version 1 | jq --raw-output '.packages[0].version')
          python3 packaging/release.py pin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$tag"
          echo "TAG=$tag" >> "$GITHUB_ENV"
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: target/packages
      - name: Commit the checksums, tag that commit and publish the files
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git add packaging/prebuilt.json
          git -c user.name=release -c user.email=release@example.invalid commit --message "Release $TAG"
          git tag "$TAG"
          git push --atomic origin HEAD "$TAG"
          gh release create "$TAG" --verify-tag --generate-notes target/packages/{*.whl,*.tar.gz,*.vsix,SHA256SUMS,npm/*.tgz}
  # Both registries take the workflow's own identity, so there is no token to keep.
  registries:
    needs: github
    if: vars.PUBLISH_TO_REGISTRIES == 'true'
    runs-on: ubuntu-latest
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Publish to npm, with the main package after those that it names
        run: |
          for package in ./npm/arcus-compiler-[a-z]*.tgz ./npm/arcus-compiler-[0-9]*.tgz; do
            # A run that failed halfway can be repeated.
            name=$(tar -xzOf "$package" package/package.json | jq --raw-output '.name + "@" + .version')
            [ -n "$(npm view "$name" version 2>/dev/null)" ] || npm publish --access public "$package"
          done
          mkdir wheels && mv ./*.whl wheels
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels
          skip-existing: true
