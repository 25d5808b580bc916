# Holds the tables against the newest release of each host, and keeps one issue open while that fails.
name: Newest hosts
on:
  schedule:
    - cron: "23 5 * * 1"
  workflow_dispatch:
permissions:
  contents: read
# Two runs at once could each open an issue.
concurrency: newest-hosts
defaults:
  run:
    shell: bash
jobs:
  # It runs code that nobody has read, so it gets no token that can write.
  probe:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    outputs:
      status: ${{ steps.newest.outputs.status }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version-file: tests/pinned-hosts/package.json
      - uses: actions/setup-python@v5
        with:
          python-version-file: tests/pinned-hosts/python-version
      - name: Prepare the sandbox
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq ripgrep
          # Ubuntu otherwise denies the namespaces that keep a host offline and that Chromium needs.
          sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - id: newest
        name: Probe the newest releases
        run: |
          status=0
          tests/pinned-hosts/newest | tee "$RUNNER_TEMP/report.txt" || status=$?
          echo "status=$status" >> "$GITHUB_OUTPUT"
          exit "$status"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: ${{ runner.temp }}/report.txt
  issue:
    needs: probe
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      issues: write
    steps:
      - uses: actions/checkout@v5
      # A run that ended early has no report, and that opens the issue too.
      - uses: actions/download-artifact@v4
        continue-on-error: true
        with:
          name: report
          path: ${{ runner.temp }}/newest
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          RUN_URL: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
          STATUS: ${{ needs.probe.outputs.status || '2' }}
        run: tests/pinned-hosts/update-issue "$STATUS" "$RUNNER_TEMP/newest/report.txt"
