#!/usr/bin/env bash
# Builds the CPU image with buildah, starts its backend, and asks it for a first prediction. It needs neither a
# Docker engine nor an image registry: a minimal Debian with Python 3.11 stands in for the Dockerfile's base image.
#
#   apt-get install buildah debootstrap
#   sudo docker/build-without-engine.sh [TORCH_WHEEL]
#
# TORCH_WHEEL is a file with PyTorch's CPU build. Without it, the Dockerfile's own index is asked.
set -euo pipefail
wheel=${1:+$(realpath -e "$1")}
cd "$(dirname "$0")/.."

[ "$(id -u)" = 0 ] || { echo "Run this as root: debootstrap needs it." >&2; exit 1; }
for tool in buildah debootstrap; do
  command -v $tool >/dev/null || { echo "$tool is missing: apt-get install buildah debootstrap" >&2; exit 1; }
done

work=$(mktemp -d)
chmod 711 "$work" # the image's own user must be able to reach its files
trap 'rm -rf --one-file-system "$work"' EXIT
export BUILDAH_ISOLATION=chroot BUILDAH_FORMAT=docker
buildah() { command buildah --storage-driver vfs --root "$work/storage" --runroot "$work/run" "$@"; }

echo "== A stand-in for the base image"
base=$(buildah from scratch)
root=$(buildah mount "$base")
debootstrap --variant=minbase --include=ca-certificates,netbase,python3-venv bookworm "$root" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"}
chroot "$root" python3 -m venv /usr/local # where the real base has `python` and `pip`
certificates=/etc/ssl/certs/ca-certificates.crt # the host's, since a proxy may need them
cp $certificates "$root$certificates"
buildah config --env PATH=/usr/local/bin:/usr/sbin:/usr/bin --env PIP_CERT=$certificates "$base"
buildah commit --quiet --rm "$base" "docker.io/library/$(awk '/^FROM .* AS base$/ {print $2}' docker/Dockerfile)"

echo "== The CPU image"
torch=()
if [ -n "$wheel" ]; then
  mkdir -p "$work/index/torch"
  cp "$wheel" "$work/index/torch/"
  echo "<a href=\"$(basename "$wheel")\">torch</a>" >"$work/index/torch/index.html"
  torch=(--volume "$work/index:/index:ro" --build-arg TORCH_INDEX=file:///index)
fi
buildah bud --pull-never --target cpu --tag arcloop-cpu --file docker/Dockerfile "${torch[@]}" .

echo "== A first prediction"
container=$(buildah from --pull-never arcloop-cpu)
buildah run "$container" -- python - <docker/first_prediction.py
