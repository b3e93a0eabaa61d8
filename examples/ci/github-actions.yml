# Save as .github/workflows/agent.yml, with compose.yaml and with-proxy.sh at the root of your repository.
name: Agent tests
on: [pull_request]

permissions:
  contents: read

jobs:
  replay:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v4
      # Compose, and not `services:`, which start before the checkout and cannot cut the tests off from the internet.
      - name: Replay this shard, with a sidecar of its own
        run: docker compose run --rm tests
      - name: Show the sidecar's log
        if: failure()
        run: docker compose logs proxy
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: report.json

  review:
    # Runs after a failure too, which is when the diff is wanted most.
    if: ${{ !cancelled() }}
    needs: replay
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Install erdo-proxy
        env:
          SOURCE: ${{ vars.ERDO_PROXY_SOURCE }} # its git+https URL, or the URL of an `npm pack` tarball
        run: |
          npm install --prefix "$RUNNER_TEMP/erdo" "$SOURCE"
          echo "$RUNNER_TEMP/erdo/node_modules/.bin" >> "$GITHUB_PATH"
      - name: Summarise what changed in the cassettes
        run: erdo-proxy diff "origin/$GITHUB_BASE_REF...HEAD" --format markdown >> "$GITHUB_STEP_SUMMARY"
      # Only every shard's report together shows that a recording is unused.
      - if: needs.replay.result == 'success'
        uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: reports
      - name: List the recordings that no shard used
        if: needs.replay.result == 'success'
        run: erdo-proxy prune --dry-run --whole-suite reports/*/report.json
