#!/usr/bin/env bash
# Learning curves for each order, as the mean of three seeds.
# Usage: benchmarks/learning_curves.sh CORPORA OUT [cantemist|chemu-ref]...
set -euo pipefail
corpora=$1 out=$2
shift 2
common=(--recipe "$(dirname "$0")/recipes/simulation.toml" --rounds 4 --seeds 3)
for corpus in ${@:-cantemist chemu-ref}; do
  case $corpus in
    cantemist) own=(--test "$corpora/cantemist/dev2" --words 40000) ;;
    chemu-ref) own=(--test "$corpora/chemu-ref/valid" --words 12000 --members 1 --order random --order uncertainty) ;;
  esac
  arcloop simulate "$corpora/$corpus/train" "${own[@]}" "${common[@]}" --out "$out/$corpus"
done
