#!/usr/bin/env bash
# Runs the commands of docs/start/tutorial.md on a ledger of its own, and fails unless each does what the page says.
# It removes the ledger at the end. Its arguments go to `indenture dev`.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/../.." && pwd)
PATH=$PATH:$checkout/bin
for program in go docker jq psql node tsc patch; do
  command -v $program >/dev/null || { echo "this needs $program" >&2 && exit 1; }
done
command -v indenture >/dev/null || make -C "$checkout" build

# Nothing may reach a ledger that the user's own settings name.
unset INDENTURE_{URL,KEY,DATA,DATABASE_URL,SIGNING_KEY,ACCOUNT,LEDGER_ID}
work=$(mktemp -d)
cd "$work"
indenture dev --data .indenture --listen 127.0.0.1:0 "$@" >dev.log 2>&1 &
dev=$!
trap 'kill $dev 2>/dev/null || true; wait; rm -rf "$work"' EXIT
until grep -q "Indenture is ready" dev.log; do
  kill -0 $dev 2>/dev/null || { cat dev.log >&2 && exit 1; }
  sleep 0.2
done
INDENTURE_URL=$(sed -n 's/^Indenture is ready at \(.*\)\. .*/\1/p' dev.log)
export INDENTURE_URL

# run_block VERB TEXT COMMANDS keeps variables and functions for the next block, unless this one is to fail.
run_block() {
  local status=0
  echo
  printf %s "$3" | sed 's/^/> /'
  if [ "$1" = fails ]; then
    (eval "$3") >"$work/output" 2>&1 || status=$?
  else
    trap 'cat "$work/output" >&4' ERR
    eval "$3" >"$work/output" 2>&1
    trap - ERR
  fi
  cut -c 1-200 "$work/output"
  if [[ $1 = fails && $status = 0 ]] || { [ -n "$2" ] && ! grep -qF -- "$2" "$work/output"; }; then
    echo "The tutorial says that this $1 $2" >&2
    exit 1
  fi
}

exec 4>&2
verb='' text='' commands='' fenced=false
while IFS= read -r -u 3 line; do
  if $fenced && [ "$line" = '```' ]; then
    run_block "$verb" "$text" "$commands"
    verb='' text='' commands='' fenced=false
  elif $fenced; then
    commands+=$line$'\n'
  elif [ "$line" = '```sh' ] && [ "$verb" != skip ]; then
    fenced=true
  elif [[ $line =~ ^'<!-- test: '([a-z]+)' '?(.*)' -->'$ ]]; then
    verb=${BASH_REMATCH[1]} text=${BASH_REMATCH[2]}
  elif [ "$line" = '```' ]; then
    verb='' text=''
  elif [[ $line = '## '* ]]; then
    printf '\n%s\n' "$line"
  fi
done 3<"$checkout/docs/start/tutorial.md"
printf '\nEvery step did what the tutorial says.\n'
