# Harkback with a Qdrant server. It needs an API key before its first start: see docs/docker.md.
name: harkback

services:
  harkback:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      HARKBACK_VECTORS__URL: http://qdrant:6333
    ports:
      - 127.0.0.1:7411:7411 # keys cross the wire in the clear, so set up TLS before widening this
    volumes:
      - data:/data
    networks: [default, vectors]
    depends_on:
      qdrant:
        condition: service_healthy
    init: true # reaps worker processes
    stop_grace_period: 30s
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  qdrant:
    image: qdrant/qdrant:v1.21.0-unprivileged
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes:
      - vectors:/qdrant/storage
    networks: [vectors]
    healthcheck:
      test: [CMD, bash, -c, ": < /dev/tcp/127.0.0.1/6333"] # the image has no curl
      interval: 5s
      start_period: 60s
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

networks:
  vectors:
    internal: true # Qdrant has no key of its own, so only Harkback may reach it

volumes:
  data:
  vectors:
