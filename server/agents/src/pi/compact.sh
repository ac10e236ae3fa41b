# Pi compacts on request only over RPC, and exits as soon as its input ends. A pipe stays open
# until the answer has come. The arguments are the command that resumes the session.
folder=$(mktemp -d) && mkfifo "$folder/input" || exit
"$@" --mode rpc <"$folder/input" | {
  exec 3>"$folder/input"
  rm -r "$folder"
  echo '{"type":"compact"}' >&3
  grep -m 1 '"type":"response"' | sed -n 's/.*"success":false,"error":"\(.*\)".*/\1/p'
  exec 3>&-
  cat >/dev/null
}
