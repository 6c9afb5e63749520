name: ray-review
description: Reviews a pull request's KubeRay resources, and says before the merge what the cluster would do.
branding:
  icon: check-circle
  color: blue

inputs:
  token:
    description: Reads the pull request, and writes the comments. A read-only one gives annotations and the summary.
    default: ${{ github.token }}

outputs:
  conclusion:
    description: "`success`, `failure`, `neutral` (overridden) or `skipped` (the pull request is closed)."
  title:
    description: The result in one line.
  errors:
    description: How many errors the change introduces.
  warnings:
    description: How many warnings it introduces.
  not-checked:
    description: How many places could not be checked.

runs:
  using: node24
  main: scripts/start-action.mjs
