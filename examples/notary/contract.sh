#!/bin/sh
# A notary that uses no SDK, only curl and jq. It records who first showed a document's hash, and when.
set -eu

executor() {
  path=$1
  shift
  case $INDENTURE_ADDRESS in
    unix://*) set -- --unix-socket "${INDENTURE_ADDRESS#unix://}" "http://executor$path" "$@" ;;
    *) set -- "$INDENTURE_ADDRESS$path" "$@" ;;
  esac
  curl --silent --show-error --fail --no-buffer --header "Authorization: Bearer $INDENTURE_TOKEN" "$@"
}

# Sends the message that a jq program makes of the call, and prints the answer.
send() {
  printf '%s\n' "$line" | jq --compact-output --argjson answer "${2:-null}" "
    .calls[0] | (\"document:\" + (.args.sha256 // \"\" | ascii_downcase)) as \$key | {token} + ($1)" |
    executor /v1/send --data-binary @-
}

executor '/v1/connect?concurrency=1' | while read -r line; do
  if [ -z "$line" ]; then continue; fi # a heartbeat
  if [ "$(printf '%s\n' "$line" | jq --raw-output '.calls[0].action')" = init ]; then
    send '{success: {}}' >/dev/null
    continue
  fi
  # shellcheck disable=SC2016 # these variables are jq's
  {
    answer=$(send '{get: [{key: $key}]}')
    case $answer in '{"error"'*) continue ;; esac
    send '$answer.values[0] as $first | {sender, time} as $record |
      if $first then
        {error: {kind: "refusal", code: "already_notarised",
          message: "\($first.sender) showed it at \($first.time)"}}
      else
        {success: {writes: {($key): $record}, events: [{event: "notarised", args: (.args + $record)}], result: $record}}
      end' "$answer" >/dev/null
  }
done
