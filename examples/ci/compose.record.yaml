# Record, with your keys in .env:
#   export OWNER=$(id -u):$(id -g) COMPOSE_FILE=compose.yaml:compose.record.yaml
#   docker compose run --rm tests; docker compose down
services:
  proxy:
    user: ${OWNER:?set OWNER to your uid:gid, so that the cassettes are yours}
    env_file: .env # the proxy learns the agent's secrets, to keep them out of the cassette
    environment:
      ERDO_PROXY_OFFLINE: "false"
      ERDO_PROXY_REFRESH: ${REFRESH:-false}
    volumes:
      - ./cassettes:/project/cassettes:rw
    networks: [sealed, outside] # only the proxy gets a way out

  tests:
    user: ${OWNER}
    env_file: .env

networks:
  outside: {}
