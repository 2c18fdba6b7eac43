# Sourced by the test scripts. It times their stages, and runs some of them side by side.
# It sets the EXIT trap, and gives the script a temporary folder, $work.

work=$(mktemp -d)
background=()

# stage NAME COMMAND...: ends the script if the command fails. Within an `if` or before `||`, bash would ignore `set -e`.
stage() {
  local start=$SECONDS status failure=
  set +e
  (set -e; "${@:2}")
  status=$?
  set -e
  ((status == 0)) || failure=": FAILED with status $status"
  printf '%5d s  %s\n' $((SECONDS - start)) "$1$failure" >>"$work/times"
  return $status
}

# beside NAME COMMAND...: a stage in the background. The script's end waits for it, shows its output, and fails if it did.
beside() {
  # Without the trap, a job in the background would ignore Ctrl-C.
  (trap - INT; echo "== $1"; stage "$@") &>"$work/${#background[@]}.log" &
  background+=($!)
}

finish() {
  local status=$? job
  for job in "${!background[@]}"; do
    wait "${background[job]}" || status=1
    cat "$work/$job.log"
  done
  printf '%5d s  in all\n' $SECONDS >>"$work/times"
  echo "== The stages of $0"
  cat "$work/times"
  rm -rf "$work"
  exit $status
}
trap finish EXIT
