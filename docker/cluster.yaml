# Two Harkback nodes behind nginx, with PostgreSQL and three Qdrant nodes. See docs/cluster.md.
name: harkback-cluster

x-node: &node
  build:
    context: ..
    dockerfile: docker/Dockerfile
    args:
      EXTRAS: "[postgres]"
  environment:
    HARKBACK_JOURNAL_URL: postgresql://harkback@postgres/harkback
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    HARKBACK_VECTORS__URL: http://qdrant:6333
    HARKBACK_VECTORS__SHARDS: 6
    HARKBACK_VECTORS__REPLICAS: 2
  networks: [nodes, stores]
  depends_on:
    postgres: {condition: service_healthy}
    qdrant1: {condition: service_healthy}
    qdrant2: {condition: service_healthy}
    qdrant3: {condition: service_healthy}
  init: true
  stop_grace_period: 30s
  restart: unless-stopped
  cap_drop: [ALL]

x-qdrant: &qdrant
  image: qdrant/qdrant:v1.21.0-unprivileged
  environment:
    QDRANT__CLUSTER__ENABLED: "true"
    QDRANT__TELEMETRY_DISABLED: "true"
  networks:
    stores:
      aliases: [qdrant] # any of them can take a request
  healthcheck:
    test: [CMD, bash, -c, ": < /dev/tcp/127.0.0.1/6333"]
    interval: 5s
    start_period: 60s
  restart: unless-stopped
  cap_drop: [ALL]

services:
  proxy:
    image: nginxinc/nginx-unprivileged:1.28-alpine
    ports:
      - 127.0.0.1:7411:7411 # keys cross the wire in the clear, so set up TLS before widening this
    volumes:
      - ./nginx.conf:/etc/nginx/nginx.conf:ro
    networks: [default, nodes]
    depends_on: [node1, node2]
    restart: unless-stopped

  node1:
    <<: *node
    volumes: [node1:/data]

  node2:
    <<: *node
    volumes: [node2:/data]

  postgres:
    image: postgres:17
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: harkback
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes: [journal:/var/lib/postgresql/data]
    networks: [stores]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=harkback]
      interval: 5s
    restart: unless-stopped

  qdrant1:
    <<: *qdrant
    command: [./qdrant, --uri, "http://qdrant1:6335"]
    volumes: [qdrant1:/qdrant/storage]

  qdrant2:
    <<: *qdrant
    command: [./qdrant, --uri, "http://qdrant2:6335", --bootstrap, "http://qdrant1:6335"]
    volumes: [qdrant2:/qdrant/storage]
    depends_on:
      qdrant1: {condition: service_healthy}

  qdrant3:
    <<: *qdrant
    command: [./qdrant, --uri, "http://qdrant3:6335", --bootstrap, "http://qdrant1:6335"]
    volumes: [qdrant3:/qdrant/storage]
    depends_on:
      qdrant1: {condition: service_healthy}

networks:
  nodes:
    internal: true
  stores:
    internal: true

volumes:
  journal:
  node1:
  node2:
  qdrant1:
  qdrant2:
  qdrant3:
