#!/bin/sh
# Lints the console and checks its JSDoc types. It needs Node 20.19 or later, and npm.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
tools=$("$here/install.sh")

cd "$here/../../../server/console/web"
"$tools/node_modules/.bin/eslint" --config "$tools/eslint.config.js" --max-warnings 0 .
"$tools/node_modules/.bin/tsc" --noEmit --allowJs --checkJs --strict --target es2024 --module es2022 \
	--moduleResolution bundler --lib es2024,dom,dom.iterable ./*.js ./*/*.js
