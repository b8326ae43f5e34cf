# docker compose -f compose.yaml -f compose.gpu.yaml up -d
x-gpu: &gpu
  build: {target: cuda}
  deploy:
    resources:
      reservations:
        devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

services:
  backend: *gpu
  worker: *gpu
