#!/bin/sh
# Installs the console's linters, and axe-core for test/browser, and prints where. It needs Node 20.19 or later, and npm.
set -eu
here=$(cd "$(dirname "$0")" && pwd)

# Outside the checkout, because some npm packages hold Go files that ./... would find.
tools=${XDG_CACHE_HOME:-$HOME/.cache}/heddle/web
mkdir -p "$tools"
cp "$here/package.json" "$here/package-lock.json" "$here/eslint.config.js" "$tools"
if ! cmp -s "$tools/package-lock.json" "$tools/node_modules/installed.json"; then
	(cd "$tools" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error) >&2
	cp "$tools/package-lock.json" "$tools/node_modules/installed.json"
fi
echo "$tools"
