#!/usr/bin/env bash
# Builds a .deb and an .rpm into DIR, for this machine's architecture or for $GOARCH.
set -euo pipefail
if [[ $# -ne 2 || ! $1 =~ ^v?[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ ]]; then
  echo "usage: $0 VERSION DIR, with a VERSION such as 1.2.0 or 1.2.0-rc1" >&2
  exit 2
fi
umask 022
output=$(realpath -m "$2")
cd "$(dirname "$0")/.."
VERSION=${1#v} ARCH=$(go env GOARCH) STAGE=$(mktemp -d)
export VERSION ARCH STAGE
trap 'rm -rf "$STAGE"' EXIT

GOOS=linux deploy/build.sh "$VERSION" "$STAGE/heddle"

unset GOOS GOARCH # what follows runs here
deploy/build.sh "$VERSION" "$STAGE/native"
"$STAGE/native" man "$STAGE/man"
gzip -9n "$STAGE"/man/*.1
for shell in bash fish zsh; do
  "$STAGE/native" completion "$shell" >"$STAGE/completion.$shell"
done

mkdir -p "$output"
for format in deb rpm; do
  go tool -modfile=deploy/tools/nfpm/go.mod nfpm package --config deploy/package/nfpm.yaml --packager "$format" --target "$output"
done
