# Has Codex ($1) compact a thread ($2). Only its app server can do that without a terminal.
# Quotes inside JSON strings are escaped, so no text of the conversation can match a pattern here.
folder=$(mktemp -d) && mkfifo "$folder/requests" || exit
"$1" app-server <"$folder/requests" | {
  exec 3>"$folder/requests"
  rm -r "$folder"
  ask() { printf '{"id":"%s","method":"%s","params":%s}\n' "$1" "$1" "$2" >&3; }
  ask initialize '{"clientInfo":{"name":"turnback","version":"1"},"capabilities":{"experimentalApi":true}}'
  status=1
  while IFS= read -r line; do
    case $line in
    '{"id":"initialize","result":'*)
      echo '{"method":"initialized"}' >&3
      ask thread/resume "{\"threadId\":\"$2\",\"excludeTurns\":true}"
      ;;
    '{"id":"thread/resume","result":'*) ask thread/compact/start "{\"threadId\":\"$2\"}" ;;
    '{"method":"turn/completed"'*'"status":"completed"'*) status=0 && break ;;
    '{"method":"turn/completed"'* | '{"error":'* | '{"id":"'*'","error":{"code"'*)
      cause=${line#*'"message":"'}
      cause=${cause%%'","'*}
      printf '%s\n' "${cause%'"},"id":'*}" >&2
      break
      ;;
    esac
  done
  # The end of its input ends the server, which must be able to finish writing.
  exec 3>&-
  cat >/dev/null
  exit $status
}
