# Rexha on one machine's CPUs. Add compose.gpu.yaml for a GPU. See docs/deployment.md.
name: rexha

x-rexha: &rexha
  image: rexha:cpu
  pull_policy: never # `api` builds it. Services that build one tag at once collide.
  init: true
  restart: unless-stopped
  stop_grace_period: 45s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["data:/data"]
  environment: &settings
    REXHA_DATABASE_URL: postgresql+psycopg://rexha:${POSTGRES_PASSWORD:?set it in build/.env}@postgres/rexha
    REXHA_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in build/.env}@redis:6379/0
    REXHA_MILVUS_URI: http://root:${MILVUS_PASSWORD:?set it in build/.env}@milvus:19530
  env_file: [{ path: rexha.env, required: false }]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
    milvus: { condition: service_healthy }

x-patience: &patience
  interval: 10s
  timeout: 10s
  retries: 3
  start_period: 10m # the first start downloads and converts models

services:
  api:
    <<: *rexha
    build:
      context: ..
      dockerfile: build/Dockerfile.cpu
    command: [rexha, serve, --host, 0.0.0.0, --http-port, "8080"]
    environment:
      <<: *settings
      REXHA_TRITON_URL: triton:8001
      REXHA_WORKER: "false"
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8080:8080"]
    depends_on:
      triton: { condition: service_healthy }
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8080/readyz').raise_for_status()"]

  triton:
    <<: *rexha
    command: [rexha, serve, --triton-only, --host, 0.0.0.0]
    shm_size: 2gb # Triton's Python stages exhaust Docker's 64 MB
    healthcheck:
      <<: *patience
      test:
        - CMD
        - python
        - -c
        - "from tritonclient.grpc import InferenceServerClient as C; assert C('127.0.0.1:8001').is_model_ready('rexha')"

  worker:
    <<: *rexha
    command: [rexha, worker]
    healthcheck:
      <<: *patience
      # A busy worker answers no Celery ping, so this asks only whether it can reach its broker.
      test: [CMD, python, -c, "import os, redis; redis.from_url(os.environ['REXHA_BROKER_URL']).ping()"]

  # One-off commands: docker compose run --rm cli rexha status
  cli:
    <<: *rexha
    profiles: [cli]
    restart: "no"
    command: [rexha, --help]

  postgres:
    image: postgres:17.6-bookworm
    shm_size: 1gb # parallel queries and vacuums exhaust Docker's 64 MB
    restart: unless-stopped
    environment:
      POSTGRES_USER: rexha
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in build/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *patience
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, rexha]

  redis:
    image: redis:7.4.6-bookworm
    restart: unless-stopped
    # Nothing is kept on disk: the outbox in PostgreSQL sends lost tasks again.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in build/.env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in build/.env}
    healthcheck:
      <<: *patience
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]

  milvus:
    image: &milvus milvusdb/milvus:v3.0.5
    restart: unless-stopped
    command: [milvus, run, standalone]
    environment:
      DEPLOY_MODE: STANDALONE
      ETCD_USE_EMBED: "true"
      ETCD_DATA_DIR: /var/lib/milvus/etcd
      ETCD_CONFIG_PATH: /milvus/configs/embedEtcd.yaml
      COMMON_STORAGETYPE: local
      COMMON_SECURITY_AUTHORIZATIONENABLED: "true"
      COMMON_SECURITY_DEFAULTROOTPASSWORD: ${MILVUS_PASSWORD:?set it in build/.env}
    volumes: ["milvus:/var/lib/milvus", "./etcd.yaml:/milvus/configs/embedEtcd.yaml:ro"]
    depends_on:
      milvus-volume: { condition: service_completed_successfully }
    healthcheck:
      <<: *patience
      test: [CMD, curl, --fail, "http://127.0.0.1:9091/healthz"]

  # A new volume belongs to root, and Milvus runs as user 999.
  milvus-volume:
    image: *milvus
    user: root
    network_mode: none
    entrypoint: [chown, "999:999", /var/lib/milvus]
    volumes: ["milvus:/var/lib/milvus"]

volumes:
  data:
  postgres:
  milvus:
