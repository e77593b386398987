#!/usr/bin/env bash
# Swaps alice's USD on one ledger for bob's EUR on another, so that both are paid or neither is.
# It starts two ledgers of its own, and removes them at the end. Its arguments go to `indenture dev`.
set -euo pipefail

west=http://${WEST:-127.0.0.1:8431} # holds USD, and coordinates
east=http://${EAST:-127.0.0.1:8432} # holds EUR
dir=$(mktemp -d)
pids=()
trap 'kill "${pids[@]}" 2>/dev/null || true; wait; rm -rf "$dir"' EXIT

# api LEDGER KEY PATH [BODY] makes a request, and fails with the problem if it is refused.
api() {
  local answer
  answer=$(curl -sS --fail-with-body -H "Authorization: Bearer $2" "$1/v1/$3" ${4+-d "$4"}) || {
    echo "$answer" >&2
    return 1
  }
  echo "$answer"
}
field() { grep -o "\"$1\":\"[^\"]*\"" | sed -n 1p | cut -d'"' -f4; }
account() { api "$1" "$2" accounts "{\"name\":\"$3\"}" | field api_key; }
call() { api "$1" "$2" "calls/token/$3?wait=60s" "$4" >/dev/null; }
balance() { api "$1" "$2" queries/token/balance "{\"symbol\":\"$3\"}" | field result; }

start() {
  local name=$1 url=$2
  indenture dev --data "$dir/$name" --listen "${url#http://}" "${@:3}" >"$dir/$name.log" 2>&1 &
  pids+=($!)
  until [ -f "$dir/$name/admin.key" ] && curl -sf -o /dev/null "$url/readyz"; do
    kill -0 $! 2>/dev/null || { cat "$dir/$name.log" >&2; exit 1; }
    sleep 0.2
  done
}

# The operators: east gives west's coordinator an account, and west lists east as a participant.
start east "$east" "$@"
east_admin=$(cat "$dir/east/admin.key")
coordinator_key=$(account "$east" "$east_admin" west)
cat >"$dir/participants.json" <<JSON
{"participants": [{"name": "east", "kind": "ledger", "url": "$east", "key": "$coordinator_key"}]}
JSON
start west "$west" --participants "$dir/participants.json" "$@"
west_admin=$(cat "$dir/west/admin.key")

alice_west=$(account "$west" "$west_admin" alice)
alice_east=$(account "$east" "$east_admin" alice)
bob_west=$(account "$west" "$west_admin" bob)
bob_east=$(account "$east" "$east_admin" bob)
call "$west" "$west_admin" create '{"symbol":"USD","decimals":2}'
call "$west" "$west_admin" issue '{"to":"alice","amount":"100","symbol":"USD"}'
call "$east" "$east_admin" create '{"symbol":"EUR","decimals":2}'
call "$east" "$east_admin" issue '{"to":"bob","amount":"100","symbol":"EUR"}'

show() {
  echo "$1: alice has $(balance "$west" "$alice_west" USD) USD and $(balance "$east" "$alice_east" EUR) EUR," \
    "bob has $(balance "$west" "$bob_west" USD) USD and $(balance "$east" "$bob_east" EUR) EUR"
}
propose() {
  api "$west" "$alice_west" coordinations '{"propose": true, "timeout": "60s", "participants": [
    {"name": "local", "contract": "token",
     "changes": [{"from": "alice", "to": "bob", "amount": "11", "symbol": "USD"}]},
    {"name": "east", "contract": "token",
     "changes": [{"from": "bob", "to": "alice", "amount": "10", "symbol": "EUR"}]}
  ]}' | field id
}
alice_authorises() {
  call "$west" "$alice_west" hold '{"global_id":"'"$1"'","coordinator":"sys","to":"bob","amount":"11","symbol":"USD"}'
}
bob_authorises() {
  call "$east" "$bob_east" hold '{"global_id":"'"$1"'","coordinator":"west","to":"alice","amount":"10","symbol":"EUR"}'
}
carry_out() { indenture coordination start "$1" --url "$west" --api-key "$alice_west"; }

show "At first"

printf '\nA swap that bob has not authorised:\n'
id=$(propose)
alice_authorises "$id"
carry_out "$id" 2>&1 || true
show "Afterwards"

printf '\nA swap that both have authorised:\n'
id=$(propose)
alice_authorises "$id"
bob_authorises "$id"
carry_out "$id"
show "At last"
