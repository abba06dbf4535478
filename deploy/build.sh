#!/bin/sh
# Builds the static program that the packages and the image hold.
set -eu
[ $# -eq 2 ] || { echo "usage: $0 VERSION FILE" >&2; exit 2; }
output=$(realpath -m "$2")
cd "$(dirname "$0")/.."
CGO_ENABLED=0 go build -trimpath -o "$output" \
  -ldflags "-s -w -X github.com/heddle-sm/heddle/cmd/heddle/internal/daemon.release=$1" ./cmd/heddle
