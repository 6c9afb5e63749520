#!/usr/bin/env bash
# Installs the Ray releases that judge the rules, each in .tools/ray/VERSION (about 1 GB). Needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."

install() {
  local version=$1
  shift
  [ -x ".tools/ray/$version/bin/ray" ] ||
    micromamba create --quiet --yes --prefix "$PWD/.tools/ray/$version" --channel conda-forge \
      python=3.11 "ray-default=$version" fastapi uvicorn watchfiles pip pyarrow pandas jinja2 "$@"
}

install 2.39.0 'click<8.2' 'pydantic<2.11'
install 2.52.1
install 2.54.0
