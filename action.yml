name: ray-review
description: Reviews a pull request's KubeRay resources, and says before the merge what the cluster would do.
branding:
  icon: check-circle
  color: blue

inputs:
  token:
    description: Reads the pull request, and writes the comments and the check. A read-only one gives annotations.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v4
      with:
        node-version: 22

    - name: Build ray-review
      shell: bash
      working-directory: ${{ github.action_path }}
      run: node scripts/get-ready.mjs

    - name: Review the pull request
      if: github.event_name != 'merge_group'
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        PULL: ${{ github.event.pull_request.number }}
      run: |
        if [ -z "$PULL" ]; then
          echo "::error::ray-review runs on pull_request and merge_group events, not on $GITHUB_EVENT_NAME."
          exit 2
        fi
        node "$GITHUB_ACTION_PATH/dist/cli.js" pr "$GITHUB_REPOSITORY#$PULL" --post

    - if: github.event_name == 'merge_group'
      uses: actions/checkout@v4
      with:
        token: ${{ inputs.token }}
        path: ray-review-merge-group
        fetch-depth: 0
        persist-credentials: false

    - name: Check the merge queue's commit
      if: github.event_name == 'merge_group'
      shell: bash
      working-directory: ray-review-merge-group
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        BASE: ${{ github.event.merge_group.base_sha }}
        BRANCH: ${{ github.event.merge_group.head_ref }}
      run: |
        node "$GITHUB_ACTION_PATH/dist/cli.js" check --base "$BASE" --format github --require-tools && exit 0 || status=$?
        # The label that let the pull request into the queue must also let it through.
        [[ "$BRANCH" =~ /pr-([0-9]+)-[0-9a-f]+$ ]] || exit "$status"
        said=$(node "$GITHUB_ACTION_PATH/dist/cli.js" pr "$GITHUB_REPOSITORY#${BASH_REMATCH[1]}" 2>&1 >/dev/null) || exit "$status"
        grep '^ray-review: Overridden' <<<"$said" || exit "$status"
