#!/usr/bin/env bash
# Installs the hook of a repository with real pre-commit, which must then report a broken manifest.
# Usage: scripts/prove-hook.sh PRE-COMMIT-PROGRAM [REPOSITORY]
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
program=$(realpath "$1")
source=${2:-$checkout}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$program" --version
git init --quiet "$scratch/user"
cd "$scratch/user"
cp "$checkout/demo/change/ray/embeddings.yaml" broken.yaml
git add .
if "$program" try-repo "$source" --ref HEAD >"$scratch/report.txt"; then
  echo "The hook passed a broken manifest." >&2
  exit 1
fi
cat "$scratch/report.txt"
grep -q names/invalid "$scratch/report.txt"
