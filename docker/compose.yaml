# Run ./make-env.sh once, then `docker compose up -d`. See docs/deployment.md.
name: arcloop

x-arcloop: &arcloop
  build:
    context: ..
    dockerfile: docker/Dockerfile
    target: cpu
    args:
      USER_ID: ${USER_ID:-1000}
  pull_policy: build # these images are in no registry
  init: true
  restart: unless-stopped
  volumes:
    - arcloop:/data
    - ${CORPORA:-./corpora}:/corpora # the working directory: files to import, and exports
  environment:
    ARCLOOP_SECRET: ${ARCLOOP_SECRET:?run ./make-env.sh first}
    ARCLOOP_DATABASE_URL: postgresql://arcloop:${POSTGRES_PASSWORD:?}@postgres:5432/arcloop
    ARCLOOP_REDIS_URL: redis://:${REDIS_PASSWORD:?}@redis:6379/0
    ARCLOOP_LABEL_STUDIO_URL: http://label-studio:8080
    ARCLOOP_LABEL_STUDIO_PUBLIC_URL: ${PUBLIC_URL:-http://localhost:8080}
    ARCLOOP_LABEL_STUDIO_TOKEN: ${LABEL_STUDIO_TOKEN:?}
    # Label Studio makes no webhook for a host name without a dot.
    ARCLOOP_BACKEND_URL: http://backend.internal:9090
    ARCLOOP_BACKEND_PUBLIC_URL: ${DASHBOARD_URL:-http://localhost:9090}
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  backend:
    <<: *arcloop
    image: arcloop-backend-cpu
    command: [serve, --host, 0.0.0.0, --port, "9090"]
    ports: ["127.0.0.1:9090:9090"]
    networks:
      default: {aliases: [backend.internal]}

  worker:
    <<: *arcloop
    image: arcloop-worker-cpu
    command: [worker]
    stop_grace_period: 20s
    healthcheck:
      test: [CMD, arcloop, worker, --check]
      interval: 30s
      timeout: 15s
      start_period: 60s

  # Writes the editor's script, and the settings that load it, where Label Studio reads them. Then it ends.
  script:
    <<: *arcloop
    image: arcloop-script-cpu
    command: [script, /script]
    restart: "no"
    volumes: [script:/script]
    environment: {}
    depends_on: {}
    healthcheck: {disable: true}

  label-studio:
    image: heartexlabs/label-studio:1.23.2
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    volumes: [label-studio:/label-studio/data, "script:/arcloop:ro"]
    environment:
      PYTHONPATH: /arcloop
      DJANGO_SETTINGS_MODULE: arcloop_studio_settings
      DJANGO_DB: default
      POSTGRE_HOST: postgres
      POSTGRE_PORT: "5432"
      POSTGRE_NAME: labelstudio
      POSTGRE_USER: arcloop
      POSTGRE_PASSWORD: ${POSTGRES_PASSWORD:?}
      LABEL_STUDIO_USERNAME: ${LABEL_STUDIO_EMAIL:?}
      LABEL_STUDIO_PASSWORD: ${LABEL_STUDIO_PASSWORD:?}
      LABEL_STUDIO_USER_TOKEN: ${LABEL_STUDIO_TOKEN:?}
      LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN: "true"
      DISABLE_SIGNUP_WITHOUT_LINK: "true"
      COLLECT_ANALYTICS: "false"
      SENTRY_DSN: ""
      FRONTEND_SENTRY_DSN: ""
      LATEST_VERSION_CHECK: "false"
      FEATURE_FLAGS_OFFLINE: "true"
      # Both are needed before it will call a backend at a private address.
      ML_BLOCK_LOCAL_IP: "false"
      SSRF_PROTECTION_ENABLED: "false"
    depends_on:
      script: {condition: service_completed_successfully}
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: arcloop
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, arcloop]
      interval: 5s
      retries: 20

  # It only wakes workers, so it keeps nothing on disk.
  redis:
    image: redis:7.2
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  arcloop:
  label-studio:
  postgres:
  script:
