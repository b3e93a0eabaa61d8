# Needs Kubernetes 1.29 or later, for a sidecar that ends with the tests. agent-tests is your image, with this folder in /app.
apiVersion: v1
kind: Pod
metadata:
  name: agent-tests
  labels:
    app: agent-tests
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
  initContainers:
    - name: cassettes
      image: agent-tests:local
      command: [cp, -R, /app/cassettes/., /cassettes]
      volumeMounts:
        - { name: cassettes, mountPath: /cassettes }
    - name: proxy
      image: erdo-proxy:local
      restartPolicy: Always
      env:
        - { name: ERDO_PROXY_HOST, value: 127.0.0.1 } # for this pod alone
      securityContext:
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
      volumeMounts:
        - { name: cassettes, mountPath: /project/cassettes, readOnly: true }
        - { name: tmp, mountPath: /tmp }
  containers:
    - name: tests
      image: agent-tests:local
      workingDir: /app
      command: [sh, with-proxy.sh, python3, suite.py] # waits until the proxy is ready
      env:
        - { name: SIDECAR_URL, value: "http://127.0.0.1:8080" }
        - { name: SIDECAR_REPORT, value: /tmp/report.json }
  volumes:
    - { name: cassettes, emptyDir: {} }
    - { name: tmp, emptyDir: {} }
---
# No way in or out, so an agent that ignores the proxy fails. It takes a network plug-in that enforces policies.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: agent-tests
spec:
  podSelector:
    matchLabels:
      app: agent-tests
  policyTypes: [Ingress, Egress]
