#!/usr/bin/env bash
# The local steps of a release: `scripts/release.sh VERSION FOLDER`. It publishes nothing, and leaves the checkout's
# branches and tags alone. From the last commit it makes, in FOLDER:
#   ray-review-VERSION.tgz   the npm package
#   notes.md                 the changelog's section
#   repository/              a clone whose tags vVERSION and vMAJOR are that commit with the Action's bundle added
set -euo pipefail
fail() {
  echo "release: $*" >&2
  exit 1
}
[ $# = 2 ] || fail "Usage: scripts/release.sh VERSION FOLDER"
version=$1
[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]] || fail "The version must be X.Y.Z, not \"$version\"."
mkdir -p "$2"
out=$(cd "$2" && pwd)
checkout=$(cd "$(dirname "$0")/.." && pwd)

git init --quiet "$out/repository"
cd "$out/repository"
git fetch --quiet --update-shallow "$checkout" HEAD
git checkout --quiet --detach FETCH_HEAD

stated=$(node -p 'require("./package.json").version')
[ "$stated" = "$version" ] || fail "package.json has the version $stated, not $version."
awk -v version="$version" '/^## / { inside = ($2 == version); next } inside' CHANGELOG.md >"$out/notes.md"
grep -q . "$out/notes.md" || fail "CHANGELOG.md has no section \"## $version\"."

npm pack --loglevel=error --pack-destination "$out" >/dev/null
git add --force dist/action.js dist/BUNDLED-LICENSES.txt
git -c user.name=ray-review -c user.email=ray-review@users.noreply.github.com commit --quiet --message "Build $version"
git tag "v$version"
git tag "v${version%%.*}"
echo "Version $version is ready in $out."
