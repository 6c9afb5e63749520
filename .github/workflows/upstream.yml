# Fails when KubeRay's newest release differs from the built-in schema. The log says what to add.
name: upstream

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  schema:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - run: git clone --quiet --bare --filter=blob:none https://github.com/ray-project/kuberay.git "$RUNNER_TEMP/kuberay"
      - run: node scripts/prove-schema.mjs "$RUNNER_TEMP/kuberay" newest
