# docker compose -f compose.yaml -f compose.gpu.yaml up -d
x-gpu: &gpu
  build: &cuda
    target: cuda
    args:
      TORCH_INDEX: ${TORCH_INDEX:-https://pypi.org/simple}
  deploy:
    resources:
      reservations:
        devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

# Under the CPU images' names, Compose would start those if they had been built first.
services:
  backend:
    <<: *gpu
    image: arcloop-backend-cuda
  worker:
    <<: *gpu
    image: arcloop-worker-cuda
  script: # it needs no GPU, but so no CPU image is built for it alone
    build: *cuda
    image: arcloop-script-cuda
