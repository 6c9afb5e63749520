#!/usr/bin/env bash
# Has real pre-commit install the hook of the last commit, which must then report a broken manifest.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
program=$(realpath "${1:?Usage: scripts/prove-hook.sh PATH-TO-PRE-COMMIT}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$program" --version
git init --quiet "$scratch/user"
cd "$scratch/user"
cp "$checkout/demo/change/ray/embeddings.yaml" .
git add .
status=0
PRE_COMMIT_HOME="$scratch/home" "$program" try-repo "$checkout" --ref "$(git -C "$checkout" rev-parse HEAD)" >../report.txt || status=$?
if [ "$status" != 1 ] || ! grep names/invalid ../report.txt; then
  cat ../report.txt
  echo "The hook did not report the broken manifest." >&2
  exit 1
fi
