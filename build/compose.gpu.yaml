# Use after compose.yaml. Triton, the worker and one-off commands get the first GPU.
x-gpu: &gpu
  image: rexha:gpu
  deploy:
    resources:
      reservations:
        devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

services:
  triton:
    <<: *gpu
    build:
      context: ..
      dockerfile: build/Dockerfile.gpu
    ulimits: { memlock: -1, stack: 67108864 }
  worker: *gpu
  cli:
    <<: *gpu
    shm_size: 2gb
