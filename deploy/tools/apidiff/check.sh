#!/usr/bin/env bash
# Fails if a Go program written against the last release would no longer compile.
# At a release, renew the baseline: check.sh --renew
#
# The baseline is the compiler's export data, a file for each package that a program can import.
set -euo pipefail
cd "$(dirname "$0")/../../.."
baseline=deploy/api-baseline.tar.gz
module=$(go list -m)
apidiff=$(go tool -modfile=deploy/tools/apidiff/go.mod -n apidiff)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

renew() {
  local package
  for package in $(go list -f '{{if ne .Name "main"}}{{.ImportPath}}{{end}}' ./... | grep -vE '/(internal|test)(/|$)'); do
    package=${package#"$module/"}
    mkdir -p "$scratch/$package"
    GOFLAGS=-trimpath "$apidiff" -w "$scratch/$package/export" "$module/$package"
  done
  tar -C "$scratch" --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner -cf - . | gzip -9n >"$baseline"
}

# apidiff exits with 0 whatever it finds, so its report decides.
check() {
  local file package report status=0
  tar -C "$scratch" -xzf "$baseline"
  for file in $(tar -tzf "$baseline" | grep '/export$'); do
    package=$(dirname "${file#./}")
    report=$("$apidiff" -incompatible "$scratch/$file" "$module/$package")
    if [[ -n $report ]]; then
      printf '%s breaks programs written against the last release:\n%s\n' "$package" "$report" >&2
      status=1
    fi
  done
  return "$status"
}

case ${1-} in
"") check ;;
--renew) renew ;;
*) echo "usage: $0 [--renew]" >&2 && exit 2 ;;
esac
