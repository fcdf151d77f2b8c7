# Oddframe on PostgreSQL and Redis, with a worker for each queue. docs/operations.md has the steps.
# There is no default password: set POSTGRES_PASSWORD and REDIS_PASSWORD in a .env file beside this one.
name: oddframe

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-settings: &settings
  ODDFRAME_DATABASE_URL: postgresql://oddframe@postgres:5432/oddframe
  ODDFRAME_DATABASE_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, to the output of openssl rand -hex 24}
  ODDFRAME_REDIS_URL: redis://redis:6379/0
  ODDFRAME_REDIS_PASSWORD: ${REDIS_PASSWORD:?set it in .env, to the output of openssl rand -hex 24}
  ODDFRAME_PUBLIC_URL: ${ODDFRAME_PUBLIC_URL:-http://127.0.0.1:${ODDFRAME_PORT:-8000}}
  ODDFRAME_ALLOWED_HOSTS: ${ODDFRAME_ALLOWED_HOSTS:-}
  ODDFRAME_TRUSTED_PROXIES: ${ODDFRAME_TRUSTED_PROXIES:-}
  ODDFRAME_TIME_ZONE: ${ODDFRAME_TIME_ZONE:-${TZ:-}}
  ODDFRAME_SECRET_KEY: ${ODDFRAME_SECRET_KEY:-}
  ODDFRAME_JOB_STALE_SECONDS: ${ODDFRAME_JOB_STALE_SECONDS:-}
  ODDFRAME_BROKER_VISIBILITY_TIMEOUT: ${ODDFRAME_BROKER_VISIBILITY_TIMEOUT:-}
  ODDFRAME_PAUSE_INDEXING: ${ODDFRAME_PAUSE_INDEXING:-}
  ODDFRAME_LIVE_CLIP_SECONDS: ${ODDFRAME_LIVE_CLIP_SECONDS:-}
  ODDFRAME_SILENT_SECONDS: ${ODDFRAME_SILENT_SECONDS:-}
  ODDFRAME_WATCH_ROOTS: ${ODDFRAME_WATCH_ROOTS:-} # Mount them into web and quick too.
  ODDFRAME_LOG_LEVEL: ${ODDFRAME_LOG_LEVEL:-}
  ODDFRAME_DEBUG: ${ODDFRAME_DEBUG:-}
  # The appearance model is downloaded once, into the volume `weights`.
  HF_ENDPOINT: ${HF_ENDPOINT:-https://huggingface.co}
  HF_HUB_OFFLINE: ${HF_HUB_OFFLINE:-}
  # Without a bucket, files are kept in the volume that these containers share.
  ODDFRAME_S3_BUCKET: ${ODDFRAME_S3_BUCKET:-}
  ODDFRAME_S3_ENDPOINT: ${ODDFRAME_S3_ENDPOINT:-}
  ODDFRAME_S3_REGION: ${ODDFRAME_S3_REGION:-}
  ODDFRAME_S3_ACCESS_KEY: ${ODDFRAME_S3_ACCESS_KEY:-}
  ODDFRAME_S3_SECRET_KEY: ${ODDFRAME_S3_SECRET_KEY:-}
  ODDFRAME_S3_CACHE_GB: ${ODDFRAME_S3_CACHE_GB:-}

x-oddframe: &oddframe
  <<: *confined
  build: .
  user: "10001"
  init: true
  environment: *settings
  volumes:
    - data:/data
    - weights:/weights
    # For the host's time zone. Not onto /etc/localtime, which is a link: the mount would replace the zone named UTC.
    - /etc/localtime:/etc/host-localtime:ro
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-worker: &worker
  <<: *oddframe
  healthcheck:
    test: [CMD, oddframe, worker, --check]
    interval: 30s
    timeout: 30s
    start_period: 60s

services:
  web:
    <<: *oddframe
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:${ODDFRAME_PORT:-8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 15s
      timeout: 10s
      start_period: 60s

  scoring:
    <<: *worker
    command: [worker, --queue, scoring]
    environment:
      <<: *settings
      OMP_NUM_THREADS: "1" # One clip to a core.
    deploy:
      replicas: ${SCORING_WORKERS:-2}

  training:
    <<: *worker
    command: [worker, --queue, training]

  autoencoders:
    <<: *worker
    command: [worker, --queue, autoencoders]

  media:
    <<: *worker
    command: [worker, --queue, media]

  quick:
    <<: *worker
    command: [worker, --queue, quick]

  gpu:
    <<: *worker
    profiles: [gpu]
    build:
      context: .
      args:
        TORCH_INDEX: https://pypi.org/simple
    command: [worker, --queue, "scoring,training,autoencoders"]
    deploy:
      replicas: ${GPU_WORKERS:-2} # They share the card, each with a clip of its own.
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu, compute, utility, video] }

  postgres:
    <<: *confined
    image: postgres:17-bookworm
    user: postgres
    environment:
      POSTGRES_USER: oddframe
      POSTGRES_DB: oddframe
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, to the output of openssl rand -hex 24}
    command: [postgres, -c, max_connections=200]
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that first creates the database listens on a unix socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, oddframe]
      interval: 5s
      retries: 20

  redis:
    <<: *confined
    image: redis:7-bookworm
    user: redis
    # Nothing is saved: every job that matters is in the database.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
      retries: 20

volumes:
  data:
  weights:
  database:
