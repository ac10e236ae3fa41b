# Written by Turnback. Usage: sh launch.sh OPENCODE --session SESSION [ARGUMENT]...
set -eu
folder=${0%/*} program=$1 session=$3

# A second import would bring back messages that have been undone since the first.
if [ -e "$folder/$session.json" ]; then
  "$program" import "$folder/$session.json" </dev/null >/dev/null
  rm -f "$folder/$session.json"
fi

# Either variable adds to OpenCode's settings, and the person may be using one of them.
if [ -n "${TURNBACK_OPENCODE_START-}" ]; then
  if [ -z "${OPENCODE_CONFIG-}" ]; then
    export OPENCODE_CONFIG="$folder/start.json"
  elif [ -z "${OPENCODE_CONFIG_CONTENT-}" ]; then
    export TURNBACK_OPENCODE_PLUGIN="$folder/start.js"
    export OPENCODE_CONFIG_CONTENT='{"plugin": ["{env:TURNBACK_OPENCODE_PLUGIN}"]}'
  else
    echo "Turnback needs OPENCODE_CONFIG or OPENCODE_CONFIG_CONTENT. Unset one of them." >&2
    exit 1
  fi
fi

exec "$@"
