#!/usr/bin/env bash
# Installs labelsieve outside the checkout as a user would, and tries its commands and its library.
# Usage: check-package.sh [packed] [git]   `git` installs the last commit. Both need the npm registry.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
typescript=$(node -p "require('$root/package.json').devDependencies.typescript")

source_of() {
  if [[ $1 == git ]]; then
    echo "git+file://$root#$(git -C "$root" rev-parse HEAD)"
  else
    (cd "$root" && npm pack --pack-destination "$work" >/dev/null 2>&1) && echo "$work"/labelsieve-*.tgz
  fi
}

(($#)) || set -- packed git
for way in "$@"; do
  mkdir "$work/$way"
  cd "$work/$way"
  echo '{ "type": "module", "private": true }' >package.json
  from=$(source_of "$way")
  npm install --no-audit --no-fund --prefer-offline --loglevel error "$from" rxjs "typescript@$typescript"
  npx --no labelsieve demo --save . | grep Precision
  npx --no labelsieve train history.csv --label colour --out trained.pool >/dev/null
  npx --no labelsieve filter incoming.csv --pool trained.pool --out judged.csv
  npx --no labelsieve run --help >/dev/null
  grep -q ',flagged,' judged.csv
  cp "$root/test/package/consumer.ts" .
  npx --no -- tsc --strict --module nodenext --target es2022 consumer.ts
  node consumer.js
  echo "Installed $way: the commands and the library work."
done
