# Copy to .github/workflows/ray-review.yml, or run `ray-review init --action OWNER/ray-review@v0`.
name: ray-review
on:
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review, edited, labeled, unlabeled]
  merge_group:

permissions:
  checks: read # To tell which commit an override label was set on.
  contents: read
  pull-requests: write

# Two runs at once could both post a comment.
concurrency: ray-review-${{ github.event.pull_request.number || github.sha }}

jobs:
  # This job is the check to require. Keep its id, and give it no other name.
  ray-review:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: YOUR-ORG/ray-review@v0
