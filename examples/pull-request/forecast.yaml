# A GitHub Actions workflow: copy it to .github/workflows/. On each pull request that changes a parent in clusters/, it
# comments who would restart, in what order and why. It plays the change on neap's model, so it needs no cluster.
name: forecast
on:
  pull_request:
    paths: ["clusters/**"]
permissions:
  contents: read
  pull-requests: write
jobs:
  forecast:
    runs-on: ubuntu-latest
    env:
      POLICY: postgres
      PARENTS: clusters
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # the merge, and the branch that it goes into

      - name: Install neap
        env:
          PACKAGE: ${{ vars.NEAP_PACKAGE_URL }} # where you keep the .deb that you built for this runner
        run: curl -fsSLo neap.deb "$PACKAGE" && sudo apt-get install -y ./neap.deb

      - name: Play the change
        run: |
          mkdir before
          git archive HEAD^ "$PARENTS" | tar -x -C before
          simulate() { neap simulate "$POLICY" -f "before/$PARENTS" --then "$PARENTS" -o "$1"; }
          simulate html > forecast.html 2> /dev/null || true
          status=0
          simulate markdown > forecast.md 2> errors.txt || status=$?
          cat errors.txt >&2
          if [ ! -s forecast.md ]; then
            { echo 'neap cannot play this change:' && echo && sed 's/^/    /' errors.txt; } > forecast.md
          fi
          # A comment holds 65,536 characters.
          if [ "$(wc -c < forecast.md)" -gt 65000 ]; then
            { head -n 3 forecast.md && printf '\nThe rest is in forecast.html, an artifact of this run.\n'; } > short.md
            mv short.md forecast.md
          fi
          exit "$status"

      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: gh pr comment "$NUMBER" --body-file forecast.md --edit-last --create-if-none

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: forecast
          path: forecast.html
