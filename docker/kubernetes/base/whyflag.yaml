apiVersion: apps/v1
kind: Deployment
metadata: {name: whyflag}
spec:
  selector:
    matchLabels: {app: whyflag}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels: {app: whyflag}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8000"}
    spec:
      terminationGracePeriodSeconds: 40  # preStop, then WHYFLAG_SHUTDOWN_SECONDS
      automountServiceAccountToken: false
      enableServiceLinks: false  # they would set WHYFLAG_* variables
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: whyflag
          image: whyflag:cpu
          ports: [{name: http, containerPort: 8000}]
          env:
            - {name: WHYFLAG_REDIS_URL, value: "redis://whyflag-redis:6379"}
            - name: WHYFLAG_API_KEYS
              valueFrom:
                secretKeyRef: {name: whyflag, key: api-keys}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {cpu: "2", memory: 2Gi}
          startupProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 2, failureThreshold: 60}
          readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 5, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 10, timeoutSeconds: 5}
          lifecycle:
            preStop: {exec: {command: [sleep, "5"]}}  # until the Service stops sending requests here
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
apiVersion: v1
kind: Service
metadata: {name: whyflag}
spec:
  selector: {app: whyflag}
  ports: [{name: http, port: 8000, targetPort: http}]
