#!/usr/bin/env bash
# Trains three one-member starters into OUT with XLM-R among their teachers. It resumes if stopped.
# It has been rehearsed at toy size on a CPU, and never run in full: its settings are not tuned.
# Usage: benchmarks/train_starters_gpu.sh CORPORA OUT [chemistry|oncology-es|clinical-es]...
# It needs a GPU of 80 GB, on which the steps run side by side. Each step's output goes to OUT/STEP.log.
# To ship a starter, replace all but the README.md in core/arcloop/domains/*/starters/NAME with OUT/NAME.
set -euo pipefail
corpora=$(realpath "$1") here=$(realpath "$(dirname "$0")")
mkdir -p "$2" && cd "$2"
shift 2
export OMP_NUM_THREADS=1 TOKENIZERS_PARALLELISM=false
base=${ENCODER:-FacebookAI/xlm-roberta-base} device=${DEVICE:-cuda} recipes=${RECIPES:-$here/recipes}
patents=$corpora/uspto-procedures.jsonl.gz cases=$corpora/cantemist/unlabelled.jsonl.gz
tumours=("$corpora/cantemist/train" "$corpora/cantemist/dev1")

# step NAME ARGUMENTS...: make the folder NAME, unless it is there. Two starters may ask for one step at once.
step() {
  (
    flock 9
    [ -d "$1" ] || arcloop "${@:2}" --out "$1" >"$1.log" 2>&1 || { echo "Failed: see $PWD/$1.log" >&2 && exit 1; }
  ) 9>"$1.lock"
}

# Wait for every job that this shell started, and fail if any did.
finish() {
  local failed=0
  for job in $(jobs -p); do wait "$job" || failed=1; done
  return $failed
}

masked=(--batch-size 128 --learning-rate 2e-4 --device "$device")
# The validation splits only calibrate the scores: no weight is learnt or chosen on them.
teacher=(--no-early-stopping --device "$device")
student=(--compact --device "$device")

spanish=("$cases" "${tumours[@]}" "$corpora/nubes/train")  # not CT-EBM-SP, whose terms are stricter
spanish-transformer() { step spanish-transformer pretrain "${spanish[@]}" --encoder "$base" --epochs 3 "${masked[@]}"; }

chemistry() {
  local gold=("$corpora/chemu-ref/train" --valid "$corpora/chemu-ref/valid")
  (
    step chemistry-encoder pretrain "$patents" "${gold[0]}" --encoder light --rows 16384 --epochs 10
    step chemistry-light train "${gold[@]}" --recipe "$recipes/chemistry-teacher.toml" --no-early-stopping --compact
  ) &
  step chemistry-transformer pretrain "$patents" "${gold[0]}" --encoder "$base" --epochs 4 "${masked[@]}"
  for seed in 1 2; do
    step "chemistry-teacher-$seed" train "${gold[@]}" --recipe "$recipes/gpu/chemistry-teacher.toml" \
      --encoder chemistry-transformer --seed $seed "${teacher[@]}" &
  done
  finish
  step chemistry distil chemistry-teacher-1 --also chemistry-teacher-2 --also chemistry-light "${gold[@]}" \
    --unlabelled "$patents" --recipe "$recipes/gpu/chemistry.toml" "${student[@]}"
}

oncology-es() {
  local gold=("${tumours[@]}" --valid "$corpora/cantemist/dev2")
  (
    step oncology-encoder pretrain "$cases" "${tumours[@]}" --encoder light --width 192 --epochs 2
    step oncology-light train "${gold[@]}" --recipe "$recipes/oncology-es-teacher.toml" --no-early-stopping --compact
  ) &
  step oncology-es-encoder pretrain "${spanish[@]}" --encoder light --rows 65536 --epochs 2 &
  spanish-transformer &
  wait $!
  for seed in 1 2 3; do
    step "oncology-teacher-$seed" train "${gold[@]}" \
      --recipe "$recipes/gpu/oncology-es-teacher.toml" --encoder spanish-transformer --seed $seed "${teacher[@]}" &
  done
  finish
  step oncology-es distil oncology-teacher-1 --also oncology-teacher-2 --also oncology-teacher-3 --also oncology-light \
    "${gold[@]}" --unlabelled "$cases" --unlabelled "$corpora/nubes/train" \
    --recipe "$recipes/gpu/oncology-es.toml" "${student[@]}"
}

clinical-es() {
  local gold=("$corpora/ct-ebm-sp/train" --valid "$corpora/ct-ebm-sp/dev")
  step clinical-es-encoder pretrain "${spanish[@]}" "${gold[0]}" --encoder light --width 320 --rows 65536 --epochs 2 &
  spanish-transformer
  for seed in 1 2; do
    step "clinical-teacher-$seed" train "${gold[@]}" --recipe "$recipes/gpu/clinical-es-teacher.toml" \
      --encoder spanish-transformer --seed $seed "${teacher[@]}" &
  done
  finish
  step clinical-es distil clinical-teacher-1 --also clinical-teacher-2 "${gold[@]}" --unlabelled "$cases" \
    --recipe "$recipes/gpu/clinical-es.toml" "${student[@]}"
}

for name in ${@:-chemistry oncology-es clinical-es}; do "$name" & done
finish
