# Needs POSTGRES_PASSWORD, REDIS_PASSWORD and NPTOT_API_KEYS, in .env or the environment. See docs/operations.md.

x-settings: &settings
  NPTOT_DATABASE_URL: postgresql://nptot@postgres:5432/nptot
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env, for example to the output of openssl rand -hex 24}
  NPTOT_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env, to letters and digits only}@redis:6379/0
  # These are passed on when they are set.
  NPTOT_DATABASE_CONNECTIONS:
  NPTOT_ENCODER:
  NPTOT_CORS_ORIGINS:
  NPTOT_ALLOWED_HOSTS:
  NPTOT_LEASE_SECONDS:
  NPTOT_CHECKPOINT_SECONDS:
  NPTOT_MAX_CRASHES:
  NPTOT_ORPHAN_SECONDS:
  NPTOT_RETENTION_SECONDS:
  NPTOT_WORKER_MEMORY_BYTES:
  NPTOT_WORKER_THREADS:
  NPTOT_MAX_QUEUED_JOBS:
  NPTOT_MAX_UPLOAD_BYTES:
  NPTOT_MAX_EXPANDED_BYTES:
  NPTOT_MAX_WORKBOOK_BYTES:
  NPTOT_MAX_DOCUMENT_BYTES:
  NPTOT_MAX_JSON_DEPTH:
  NPTOT_MAX_COLUMNS:
  NPTOT_MAX_VOCABULARY:
  NPTOT_MAX_REQUEST_BYTES:
  NPTOT_MODEL_CACHE_BYTES:
  NPTOT_LOG_LEVEL:
  NPTOT_LOG_FORMAT:
  HF_ENDPOINT:
  HF_HUB_OFFLINE:

x-nptot: &nptot
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  <<: *nptot
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

x-worker: &worker
  <<: *service
  environment:
    <<: *settings
    NPTOT_WORKER_HEALTH_FILE: /tmp/worker-health
  healthcheck:
    test: ["CMD-SHELL", "find /tmp/worker-health -mmin -1 | grep -q ."]
    interval: 15s
    start_period: 30s

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: nptot
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that initialises the volume answers on the socket alone.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "nptot"]
      interval: 5s
      retries: 12

  redis:
    image: redis:8
    restart: unless-stopped
    command: ["redis-server", "--requirepass", "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    volumes:
      - redis:/data
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 5s
      retries: 12

  migrate:
    <<: *nptot
    command: ["nptot", "migrate"]
    environment: *settings
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: *service
    command: ["nptot", "api", "--host", "0.0.0.0", "--port", "8000"]
    environment:
      <<: *settings
      NPTOT_API_KEYS: ${NPTOT_API_KEYS:?set it in .env, for example to the output of openssl rand -hex 24}
      NPTOT_READ_KEYS:
    ports:
      - "${API_ADDRESS:-127.0.0.1:8000}:8000"
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz', timeout=5)"]
      interval: 15s
      start_period: 30s

  # Scale with `docker compose up -d --scale worker=4`.
  worker:
    <<: *worker
    command: ["nptot", "worker"]

  # Keeps uploads moving while every other worker is fitting.
  ingest:
    <<: *worker
    command: ["nptot", "worker", "--queue", "ingest"]

volumes:
  postgres:
  redis:
