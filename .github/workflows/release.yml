# Pushing the tag release-X.Y.Z publishes the npm package, the image, and the built Action as vX.Y.Z and vX.
name: release

on:
  push:
    tags: ["release-*"]

permissions:
  contents: write
  packages: write

concurrency: release

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 22

      - name: Test, and build everything before anything is published
        run: |
          version=${GITHUB_REF_NAME#release-}
          image=ghcr.io/${GITHUB_REPOSITORY,,}
          printf 'VERSION=%s\nMAJOR=%s\nIMAGE=%s\n' "$version" "${version%%.*}" "$image" >>"$GITHUB_ENV"
          scripts/release.sh "$version" "$RUNNER_TEMP/release"
          npm test
          npm run test:long
          docker build --tag "$image:$version" --tag "$image:${version%%.*}" .
          test "$(docker run --rm "$image:$version" --version)" = "$version"

      # Each step can be run again, so a release that fails halfway is finished by a re-run.
      - name: Publish the npm package
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          if [ -z "$(npm view "ray-review@$VERSION" version 2>/dev/null)" ]; then
            npm publish "$RUNNER_TEMP/release/ray-review-$VERSION.tgz"
          fi

      - name: Publish the image
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login "${IMAGE%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker push --all-tags "$IMAGE"

      - name: Publish the Action
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git rev-parse --quiet --verify "refs/tags/v$VERSION" ||
            git fetch "$RUNNER_TEMP/release/repository" "refs/tags/v$VERSION:refs/tags/v$VERSION"
          git push --atomic origin "refs/tags/v$VERSION" "+refs/tags/v$VERSION:refs/tags/v$MAJOR"
          gh release view "v$VERSION" >/dev/null ||
            gh release create "v$VERSION" --verify-tag --notes-file "$RUNNER_TEMP/release/notes.md"
