#!/usr/bin/env bash
# Trains the three transformer recipes at the size that a CPU allows, and scores them.
# Usage: benchmarks/train_recipes.sh CORPORA OUT [ensemble|ensemble-spanish|dutt2021|rivera2020]...
set -euo pipefail
corpora=$1 out=$2 here=$(dirname "$0")
shift 2
for name in ${@:-ensemble ensemble-spanish dutt2021 rivera2020}; do
  train=("$corpora/chemu-ref/train") valid=$corpora/chemu-ref/valid others=()
  case $name in
    ensemble-spanish)
      valid=$corpora/cantemist/dev2 others=(oncology-es)
      train=("$corpora/cantemist/train" "$corpora/cantemist/dev1" --valid "$valid" --no-early-stopping) ;;
    dutt2021) train+=(--members 5) ;;
    rivera2020) train=("$corpora/cantemist/train") valid=$corpora/cantemist/dev2 ;;
  esac
  arcloop train "${train[@]}" --recipe "$here/recipes/$name-cpu.toml" --out "$out/$name"
  python "$here/ablation.py" "$out/$name" "$valid" "${others[@]}"
done
