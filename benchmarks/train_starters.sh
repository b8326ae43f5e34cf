#!/usr/bin/env bash
# Trains starters into OUT. It resumes if stopped.
# Usage: [DEVICE=cuda] benchmarks/train_starters.sh CORPORA OUT [NAME]...
# A NAME is chemistry, oncology-es, clinical-es or deid-es. All but the last make a light model NAME-first, and join it with an
# adapter on XLM-R large as NAME-first-trf. From that pair a light model NAME learns, which NAME-trf joins with the same adapter.
# To ship one, replace all but the README.md in core/arcloop/domains/*/starters/NAME with OUT/NAME.
set -euo pipefail
corpora=$(realpath "$1") here=$(realpath "$(dirname "$0")")
mkdir -p "$2" && cd "$2"
shift 2
export OMP_NUM_THREADS=1
export GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0  # as a worker's jobs have, to save memory
recipes=${RECIPES:-$here/recipes}
patents=$corpora/uspto-procedures.jsonl.gz cases=$corpora/cantemist/unlabelled.jsonl.gz
tumours=("$corpora/cantemist/train" "$corpora/cantemist/dev1")
# Each --valid only calibrates the scores: no weight is learnt or chosen on it.
snippets=("$corpora/chemu-ref/train" --valid "$corpora/chemu-ref/valid" --compact)
reports=("${tumours[@]}" --valid "$corpora/cantemist/dev2" --compact)

# step NAME ARGUMENTS...: make the folder NAME, unless it is there.
step() { [ -d "$1" ] || arcloop "${@:2}" --device cpu --out "$1"; }

# twin NAME LIGHT VALID: make LIGHT-trf from the folders LIGHT and NAME-adapter.
twin() {
  [ -d "$2-trf" ] || python "$here/join.py" "$2-trf" "$2" "$1-adapter" --valid "$3" \
    --thresholds "$recipes/$1-adapter.toml" --twin-of "$1"
}

# adapt NAME VALID GOLD...: make NAME-adapter and NAME-first-trf.
adapt() {
  [ -d "$1-adapter" ] || arcloop train "${@:3}" --recipe "$recipes/$1-adapter.toml" --compact --no-early-stopping \
    --device "${DEVICE:-auto}" --out "$1-adapter"
  twin "$1" "$1-first" "$2"
}

# study NAME VALID ARGUMENTS...: make NAME and NAME-trf, on the texts that novel_texts.py chooses by the ARGUMENTS.
study() {
  [ -f "$1-novel.jsonl" ] || python "$here/novel_texts.py" "$1-novel.jsonl" "${@:3}" --valid "$2"
  [ -d "$1" ] || python "$here/study.py" "$1" "$1-first-trf" "$1-novel.jsonl" "$corpora" "$1"
  twin "$1" "$1" "$2"
}

chemistry() {
  local pretraining=(pretrain "$patents" "${snippets[0]}" --encoder light --rows 16384 --epochs 10)
  step chemistry-narrow-encoder "${pretraining[@]}" --width 160
  step chemistry-narrow train "${snippets[@]}" --recipe "$recipes/chemistry-narrow.toml" --no-early-stopping
  step chemistry-encoder "${pretraining[@]}"
  step chemistry-teacher train "${snippets[@]}" --recipe "$recipes/chemistry-teacher.toml" --no-early-stopping
  step chemistry-first distil ./chemistry-narrow --also ./chemistry-teacher "${snippets[@]}" --unlabelled "$patents" \
    --recipe "$recipes/chemistry.toml"
  adapt chemistry "$corpora/chemu-ref/valid" "${snippets[0]}"
  study chemistry "$corpora/chemu-ref/valid" "$patents" --known "${snippets[0]}"
}

# No oncology model may see CT-EBM-SP, whose terms are stricter than theirs.
oncology-es() {
  step oncology-encoder pretrain "$cases" "${tumours[@]}" --encoder light --width 192 --epochs 2
  step oncology-teacher train "${reports[@]}" --recipe "$recipes/oncology-es-teacher.toml" --no-early-stopping
  python "$here/tumour_sentences.py" tumour-sentences.jsonl "$cases" "$corpora/nubes/train"
  local examples=("${reports[@]}" --unlabelled tumour-sentences.jsonl)
  step oncology-student distil ./oncology-teacher "${examples[@]}" --recipe "$recipes/oncology-es-first-student.toml"
  step oncology-cases distil ./oncology-student --also ./oncology-teacher "${examples[@]}" --recipe "$recipes/oncology-es.toml"
  [ -d oncology-es-first ] || python "$here/hospital/starters.py" oncology-es oncology-cases "$corpora" oncology-es-first
  python "$here/with_attributes.py" oncology-es-first oncology-gold.jsonl "${tumours[@]}"
  adapt oncology-es "$corpora/cantemist/dev2" oncology-gold.jsonl
  study oncology-es "$corpora/cantemist/dev2" tumour-sentences.jsonl --known "${tumours[@]}"
}

clinical-es() {
  local trials=$corpora/ct-ebm-sp/train  # given twice below, to weigh more beside the cases
  step clinical-encoder pretrain "$cases" "${tumours[@]}" "$trials" "$trials" --encoder light --epochs 1
  local gold=("$trials" --valid "$corpora/ct-ebm-sp/dev" --compact)
  step clinical-teacher train "${gold[@]}" --recipe "$recipes/clinical-es-teacher.toml" --no-early-stopping
  step clinical-trials distil ./clinical-teacher "${gold[@]}" --unlabelled "${tumours[1]}" --recipe "$recipes/clinical-es.toml"
  python "$here/hospital/train.py" "$corpora" assertions  # which makes the Spanish pack's classifier too
  [ -d clinical-es-first ] || python "$here/hospital/starters.py" clinical-es clinical-trials "$corpora" clinical-es-first \
    assertions/clinical-es/assertions.safetensors
  adapt clinical-es "$corpora/ct-ebm-sp/dev" "$trials"
  study clinical-es "$corpora/ct-ebm-sp/dev" "$cases" "${tumours[0]}" --known "$trials" --sentences
}

# It needs Faker: pip install -e '.[benchmarks]'
deid-es() {
  local gold=$corpora/meddocan/train
  for seed in 0 1; do
    python "$here/identifiers/training_text.py" "$corpora" "varied-notes-$seed.jsonl" $seed
    step "deid-$seed" train "$gold" "varied-notes-$seed.jsonl" --valid "$corpora/meddocan/dev" --compact \
      --no-early-stopping --seed $seed --recipe "$recipes/deid-es.toml"
  done
  # The hashes of the made-up notes would be larger than the weights, and no model is ever judged on those.
  [ -d deid-es ] || python "$here/join.py" deid-es deid-0 deid-1 --valid "$corpora/meddocan/dev" --lineage "$gold"
}

for name in ${@:-chemistry oncology-es clinical-es deid-es}; do "$name"; done
