# Save as .gitlab-ci.yml. Build the Dockerfile and push it to your project's registry as erdo-proxy first.
replay:
  image: python:3.13 # your agent's image
  parallel: 2
  services:
    - name: $CI_REGISTRY_IMAGE/erdo-proxy:latest
      alias: proxy
  variables:
    FF_NETWORK_PER_BUILD: "true"
    # Services get the job's variables and see its checkout. Cassettes are read on first use, after the clone.
    ERDO_PROXY_DIR: $CI_PROJECT_DIR/cassettes
    SIDECAR_REPORT: report-$CI_NODE_INDEX.json
    SHARD: $CI_NODE_INDEX/$CI_NODE_TOTAL
  script:
    - sh with-proxy.sh python3 suite.py
  artifacts:
    when: always
    paths: [report-*.json]

unused-recordings:
  needs: [replay]
  image:
    name: $CI_REGISTRY_IMAGE/erdo-proxy:latest
    entrypoint: [""]
  script:
    # Artifacts keep their old times, so the fresh checkout looks newer than the reports.
    - node /opt/erdo-proxy/bin/erdo-proxy.js prune --dry-run --whole-suite --allow-stale report-*.json
