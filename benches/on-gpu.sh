#!/usr/bin/env bash
# Checks, sanitizes, times and records on a GPU, in one call. docs/benchmarks.md has the details.
#
#   benches/on-gpu.sh RESULTS [check] [sanitize] [peers] [record]     (default: all four)
#
# BINARY names a built cuda-lessons; PEERS adds options for peers.py.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
results=${1:?name a folder for the results}
shift
binary=${BINARY:-target/release/cuda-lessons}
mkdir -p "$results"

check() {
  timeout 240 "$binary" check --thorough
}

sanitize() {
  local tool lesson status=0
  for tool in memcheck racecheck synccheck; do
    for lesson in blocks atomics two-stage grid-sync dynamic-parallelism work-stealing pagerank; do
      # The other tools report every device-side launch as unsupported.
      [[ $lesson =~ dynamic-parallelism|pagerank && $tool != memcheck ]] && continue
      echo "== $tool $lesson"
      CUDA_LESSONS_DEADLINE=60 timeout 120 compute-sanitizer --tool "$tool" --target-processes all \
        --error-exitcode 1 "$binary" check "$lesson" --small || status=1
    done
  done
  return $status
}

peers() {
  # shellcheck disable=SC2086 # PEERS is a list of options.
  timeout 300 python3 benches/peers.py --binary "$binary" ${PEERS:-}
}

record() {
  rm -f "$results/recording.zip" && timeout 240 "$binary" record --out "$results/recording.zip"
}

status=0
(($#)) || set -- check sanitize peers record
for part in "$@"; do
  case $part in
    check) check ;;
    sanitize) sanitize ;;
    peers) peers ;;
    record) record ;;
    *) echo "unknown part: $part" && false ;;
  esac 2>&1 | tee "$results/$part.txt" || status=1
done
exit $status
