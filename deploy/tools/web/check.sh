#!/bin/sh
# Lints the console and checks its JSDoc types. It needs Node 20.19 or later, and npm.
set -eu
here=$(cd "$(dirname "$0")" && pwd)

# Outside the checkout, because some npm packages hold Go files that ./... would find.
tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
cp "$here/package.json" "$here/package-lock.json" "$here/eslint.config.js" "$tools"
(cd "$tools" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error)

cd "$here/../../../server/console/web"
"$tools/node_modules/.bin/eslint" --config "$tools/eslint.config.js" --max-warnings 0 .
"$tools/node_modules/.bin/tsc" --noEmit --allowJs --checkJs --strict --target es2024 --module es2022 \
	--moduleResolution bundler --lib es2024,dom,dom.iterable ./*.js
