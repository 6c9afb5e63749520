#!/usr/bin/env bash
# Makes a release of the last commit. Installs the package from its tarball and from a Git URL, and uses the command, the
# library and the types of each. Then starts the Action from the release's tag, and from the commit before it.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

use() {
  echo "Installing $2"
  mkdir "$scratch/$1" && cd "$scratch/$1"
  echo '{ "private": true, "type": "module" }' >package.json
  npm install --no-audit --no-fund --loglevel=error "$2"
  cp "$checkout/demo/change/ray/embeddings.yaml" .

  status=0
  npx --no-install ray-review check embeddings.yaml >report.txt || status=$?
  test "$status" = 1
  grep -q names/invalid report.txt
  npx --no-install ray-review explain names/invalid | grep -q Accepted
  npx --no-install ray-review init --action acme/ray-review@v0 >/dev/null
  grep -q acme/ray-review@v0 .github/workflows/ray-review.yml
  # The App's libraries are not bundled. It gets as far as asking for its settings only if they all load.
  (env -u APP_ID npx --no-install ray-review serve 2>&1 || true) | grep -q "Set APP_ID"

  cat >use.ts <<'TS'
import { check, type Finding } from "ray-review";

const files = { "a.yaml": "apiVersion: ray.io/v1\nkind: RayCluster\nmetadata: {name: a}\nspec: {headGroupSpecs: {}}\n" };
const findings: Finding[] = (await check({ files })).findings;
// @ts-expect-error Without real types this line would be accepted.
const wrong: number = findings[0].severity;
if (String(wrong) !== "error") throw new Error("The library found no error.");
TS
  "$checkout/node_modules/.bin/tsc" --strict --module nodenext --target es2022 use.ts
  node use.js
}

start_action() {
  echo "Starting the Action at $2"
  mkdir "$scratch/$1" && cd "$scratch/$1"
  git -C "$scratch/release/repository" archive "$2" | tar -x
  echo '{ "action": "closed" }' >event.json
  GITHUB_EVENT_PATH=event.json GITHUB_OUTPUT=outputs.txt node scripts/start-action.mjs
  grep -q conclusion=skipped outputs.txt
}

cd "$checkout"
version=$(node -p 'require("./package.json").version')
scripts/release.sh "$version" "$scratch/release"
use tarball "$scratch/release/ray-review-$version.tgz"
use git "git+file://$checkout"
start_action released "v$version"
test ! -e node_modules
start_action unreleased "v$version^"
echo "Every install works."
