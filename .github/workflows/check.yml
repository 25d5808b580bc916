name: Check
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: git ls-files -z '*.rs' | xargs -0 rustfmt --check --edition 2024
      - run: cargo clippy --all-targets --locked -- -D warnings
      - run: cargo test --locked
  action:
    strategy:
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: ./
        with:
          args: -C fixtures/review-kit
