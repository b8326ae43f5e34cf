#!/usr/bin/env bash
# Trains the three starters into OUT, in about two and a half hours on one core. It resumes if stopped.
# Usage: benchmarks/train_starters.sh CORPORA OUT [chemistry|oncology-es|clinical-es]...
# To ship one, replace all but the README.md in core/arcloop/starters/NAME with OUT/NAME.
set -euo pipefail
corpora=$(realpath "$1") here=$(realpath "$(dirname "$0")")
mkdir -p "$2" && cd "$2"
shift 2
export OMP_NUM_THREADS=1
recipes=${RECIPES:-$here/recipes}
patents=$corpora/uspto-procedures.jsonl.gz cases=$corpora/cantemist/unlabelled.jsonl.gz
tumours=("$corpora/cantemist/train" "$corpora/cantemist/dev1")

# step NAME ARGUMENTS...: make the folder NAME, unless it is there.
step() { [ -d "$1" ] || arcloop "${@:2}" --device cpu --out "$1"; }

# Each --valid only calibrates the scores: no weight is learnt or chosen on it.
chemistry() {
  local gold=("$corpora/chemu-ref/train" --valid "$corpora/chemu-ref/valid" --compact)
  step chemistry-encoder pretrain "$patents" "${gold[0]}" --encoder light --rows 16384 --epochs 10
  step chemistry-teacher train "${gold[@]}" --recipe "$recipes/chemistry-light.toml" --no-early-stopping
  step chemistry distil chemistry-teacher "${gold[@]}" --unlabelled "$patents" --recipe "$recipes/chemistry.toml"
}

# It must not see CT-EBM-SP, whose terms are stricter than its own.
oncology-es() {
  local gold=("${tumours[@]}" --valid "$corpora/cantemist/dev2" --compact) nubes=$corpora/nubes/train
  step oncology-encoder pretrain "$cases" "${tumours[@]}" --encoder light --width 192 --epochs 2
  step oncology-teacher train "${gold[@]}" --recipe "$recipes/oncology-es-light.toml" --no-early-stopping
  python "$here/assertions.py" examples "$nubes" assertions.jsonl "${tumours[@]}"
  python "$here/tumour_sentences.py" tumour-sentences.jsonl "$cases" "$nubes"
  step oncology-es distil oncology-teacher "${gold[@]}" --attributes-from assertions.jsonl \
    --unlabelled tumour-sentences.jsonl --recipe "$recipes/oncology-es.toml"
}

clinical-es() {
  local trials=$corpora/ct-ebm-sp/train  # given twice below, to weigh more beside the cases
  step clinical-encoder pretrain "$cases" "${tumours[@]}" "$trials" "$trials" --encoder light --epochs 1
  step clinical-es train "$trials" --valid "$corpora/ct-ebm-sp/dev" --compact \
    --recipe "$recipes/clinical-es.toml" --no-early-stopping
}

for name in ${@:-chemistry oncology-es clinical-es}; do "$name"; done
