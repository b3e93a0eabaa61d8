# Replay:  docker compose run --rm tests; docker compose down
services:
  proxy:
    image: erdo-proxy:local
    build: ../.. # a checkout of erdo-proxy, or its git URL
    read_only: true
    tmpfs: [/tmp]
    volumes:
      - ./cassettes:/project/cassettes:ro
    networks: [sealed]

  tests:
    image: python:3.13 # your agent's image
    working_dir: /app
    volumes:
      - .:/app
    environment:
      SHARD: ${SHARD:-1/1}
    command: [sh, with-proxy.sh, python3, suite.py]
    depends_on:
      proxy:
        condition: service_healthy
    networks: [sealed]

networks:
  # No way out: an agent that ignores the proxy fails, and spends nothing.
  sealed:
    internal: true
