#!/bin/sh
# Runs a command behind the sidecar, and fails if the command does or if any request missed. Needs curl, not Node.
# Usage: sh with-proxy.sh COMMAND...
set -eu
sidecar=${SIDECAR_URL:-http://proxy:8080}
report=${SIDECAR_REPORT:-report.json}

# Naming a run keeps repeats and polls in their recorded order.
setup=$(curl -fsS --retry 30 --retry-delay 1 --retry-connrefused \
  "$sidecar/_erdo/setup.sh?cassette=${SIDECAR_CASSETTE:-default}&run=job")
eval "$setup"

if "$@"; then status=0 passed=true; else status=$? passed=false; fi

# This writes the cassette. A refresh replaces nothing unless the command passed.
curl -sS -o /dev/null -X DELETE "$sidecar/_erdo/runs/job?passed=$passed"
if ! curl -sS --fail-with-body -o "$report" "$sidecar/_erdo/outcome"; then
  sed -n '/"message":/p; /"errors": \[$/,/^ *\],\{0,1\}$/p' "$report" >&2
  [ "$status" -ne 0 ] || status=1
fi
exit "$status"
