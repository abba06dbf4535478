#!/bin/sh
# Writes the Python package heddle.v1 into DIR. On Debian it needs protobuf-compiler-grpc and libprotobuf-dev.
set -eu
[ $# -eq 1 ] || { echo "usage: $0 DIR" >&2; exit 2; }
plugin=$(command -v grpc_python_plugin) || { echo "$0: grpc_python_plugin is not installed" >&2; exit 1; }
protos=$(dirname "$0")/../../proto
mkdir -p "$1"
protoc -I "$protos" --plugin=protoc-gen-grpc="$plugin" \
  --python_out="$1" --pyi_out="$1" --grpc_out="$1" "$protos"/heddle/v1/*.proto
