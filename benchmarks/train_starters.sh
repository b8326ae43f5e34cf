#!/usr/bin/env bash
# Trains both starters into OUT; it resumes if stopped. About 75 minutes on one core.
# Usage: benchmarks/train_starters.sh CORPORA OUT
# To ship one, replace all but the README.md in core/arcloop/starters/NAME with OUT/NAME.
set -euo pipefail
corpora=$(realpath "$1") recipes=$(realpath "$(dirname "$0")/recipes")
mkdir -p "$2" && cd "$2"
export OMP_NUM_THREADS=1
# The validation split only calibrates the scores: no weight is learnt or chosen on it.
common=(--no-early-stopping --compact --device cpu)
cases=("$corpora/cantemist/train" "$corpora/cantemist/dev1")

[ -d chemistry-encoder ] || arcloop pretrain "$corpora/uspto-procedures.jsonl.gz" "$corpora/chemu-ref/train" \
  --encoder light --rows 16384 --epochs 10 --out chemistry-encoder
arcloop train "$corpora/chemu-ref/train" --valid "$corpora/chemu-ref/valid" \
  --recipe "$recipes/chemistry.toml" "${common[@]}" --out chemistry

[ -d oncology-encoder ] || arcloop pretrain "$corpora/cantemist/unlabelled.jsonl.gz" "${cases[@]}" \
  --encoder light --width 192 --epochs 2 --out oncology-encoder
arcloop train "${cases[@]}" --valid "$corpora/cantemist/dev2" \
  --recipe "$recipes/oncology-es.toml" "${common[@]}" --out oncology-es
