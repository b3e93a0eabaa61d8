# The CI sidecar. See docs/reference/ci.md.
FROM node:24-slim AS build
WORKDIR /opt/erdo-proxy
COPY package.json package-lock.json ./
# Without --ignore-scripts, npm would run `prepare`, which builds, before the sources are here.
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY bin bin/
COPY scripts/build.js scripts/bytecode.js scripts/
COPY src src/
RUN node scripts/build.js

FROM node:24-slim AS dependencies
WORKDIR /opt/erdo-proxy
COPY package.json package-lock.json ./
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-slim
WORKDIR /opt/erdo-proxy
COPY --from=dependencies /opt/erdo-proxy/node_modules node_modules/
COPY --from=build /opt/erdo-proxy/dist dist/
COPY package.json ./
COPY bin bin/
# Writable by any uid, as is a volume that Docker fills from it.
RUN install -d -m 1777 /project/cassettes
WORKDIR /project

ENV ERDO_PROXY_HOST=0.0.0.0 \
    ERDO_PROXY_PORT=8080 \
    ERDO_PROXY_ALLOW=10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,100.64.0.0/10,fc00::/7 \
    ERDO_PROXY_OFFLINE=true

# A number, because Kubernetes cannot check runAsNonRoot against a name.
USER 1000:1000
EXPOSE 8080
HEALTHCHECK --interval=2s --timeout=5s --retries=15 \
    CMD ["node", "-e", "http.get({host: '127.0.0.1', port: process.env.ERDO_PROXY_PORT, path: '/_erdo/health'}, (reply) => process.exit(reply.statusCode === 200 ? 0 : 1))"]
# No shell in between, so SIGTERM reaches the proxy. The CA is made at start-up and is in no layer.
ENTRYPOINT ["node", "/opt/erdo-proxy/bin/erdo-proxy.js"]
