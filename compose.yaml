# A gateway, four services, NATS, Qdrant and PostgreSQL. docs/deployment.md has the variables.
name: suchlike

x-server: &server
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-suchlike: &suchlike
  <<: *server
  user: ${SUCHLIKE_USER:-1000:1000}
  read_only: true
  init: true
  stop_grace_period: 30s
  volumes:
    - type: bind
      source: ${SUCHLIKE_MEDIA:?the folder to index}
      target: /media
      read_only: true
    - blobs:/blobs
    # Each container's own, and on the disk, since uploads and blobs pass through it.
    - /tmp

x-environment: &environment
  SUCHLIKE_NATS_URL: nats://${NATS_TOKEN:?a secret of letters and digits}@nats:4222
  SUCHLIKE_BLOB_URL: ${SUCHLIKE_BLOB_URL:-file:///blobs}
  SUCHLIKE_LOG_FORMAT: json
  SUCHLIKE_LOG_LEVEL: ${SUCHLIKE_LOG_LEVEL:-info}
  # Passed on if they are set, for a bucket.
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_REGION:
  AWS_ENDPOINT:
  AWS_ALLOW_HTTP:

x-probe: &probe
  test:
    - CMD
    - python
    - -Ic
    - import urllib.request as web; web.urlopen("http://127.0.0.1:4567/readyz", timeout=15)
  interval: 10s
  timeout: 20s
  start_period: 60s

x-service: &service
  <<: *suchlike
  environment:
    <<: *environment
    SUCHLIKE_QDRANT_URL: http://qdrant:6333
    SUCHLIKE_QDRANT_API_KEY: ${QDRANT_API_KEY:?a secret}
    SUCHLIKE_WORKERS: ${SUCHLIKE_WORKERS:-1}
  healthcheck: *probe
  depends_on:
    nats: { condition: service_healthy }
    qdrant: { condition: service_healthy }

services:
  gateway:
    <<: *suchlike
    build: { dockerfile: infra/Dockerfile, args: { GROUP: gateway } }
    command: suchlike gateway /media --host 0.0.0.0 --port 4567
    environment:
      <<: *environment
      SUCHLIKE_TOKEN: ${SUCHLIKE_TOKEN:?the token that users will send}
      SUCHLIKE_DATABASE_URL: postgresql+psycopg://suchlike:${POSTGRES_PASSWORD:?a secret of letters and digits}@postgres:5432/suchlike
    ports: ["${SUCHLIKE_LISTEN:-127.0.0.1:4567}:4567"]
    healthcheck: *probe
    depends_on:
      postgres: { condition: service_healthy }
      image: { condition: service_healthy }
      audio: { condition: service_healthy }
      video: { condition: service_healthy }
      model3d: { condition: service_healthy }

  image:
    <<: *service
    build: { dockerfile: infra/Dockerfile, args: { GROUP: image } }
    command: suchlike service image --probe-port 4567

  audio:
    <<: *service
    build: { dockerfile: infra/Dockerfile, args: { GROUP: audio } }
    command: suchlike service audio --probe-port 4567

  video:
    <<: *service
    build: { dockerfile: infra/Dockerfile, args: { GROUP: video } }
    command: suchlike service video --probe-port 4567

  model3d:
    <<: *service
    build: { dockerfile: infra/Dockerfile, args: { GROUP: model3d } }
    command: suchlike service model3d --probe-port 4567

  nats:
    <<: *server
    image: nats:2.15.3-alpine
    user: nobody
    command: nats-server --config /etc/nats/suchlike.conf
    configs: [{ source: nats, target: /etc/nats/suchlike.conf }]
    # A volume takes the rights of the folder that it covers, and anyone may write to this one.
    volumes: ["nats:/var/tmp"]
    healthcheck:
      test: [CMD, wget, -qO-, "http://127.0.0.1:8222/healthz"]
      interval: 5s

  qdrant:
    <<: *server
    image: qdrant/qdrant:v1.20.2-unprivileged
    user: "1000:1000"
    environment:
      QDRANT__SERVICE__API_KEY: ${QDRANT_API_KEY:?a secret}
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes: ["qdrant:/qdrant/storage"]
    ulimits: { nofile: 65535 } # There is a collection for each feature.
    healthcheck:
      test: [CMD, bash, -c, ": < /dev/tcp/127.0.0.1/6333"] # The image has no HTTP client.
      interval: 5s
      start_period: 300s

  postgres:
    <<: *server
    image: postgres:19.0-trixie
    user: postgres
    environment:
      POSTGRES_USER: suchlike
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?a secret of letters and digits}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, suchlike]
      interval: 5s
      start_period: 60s

configs:
  nats:
    content: |
      listen: "0.0.0.0:4222"
      http: "127.0.0.1:8222"
      jetstream { store_dir: "/var/tmp" }
      authorization { token: "${NATS_TOKEN:?a secret of letters and digits}" }

volumes:
  blobs:
  nats:
  qdrant:
  postgres:
