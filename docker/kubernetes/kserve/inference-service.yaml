# In place of base/whyflag.yaml and base/scaling.yaml. The models are at /v1/models/powershell and /v1/models/imdb.
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata: {name: whyflag}
spec:
  predictor:
    minReplicas: 2
    containers:
      - name: kserve-container
        image: whyflag:cpu
        ports: [{containerPort: 8000, protocol: TCP}]
        env:
          - {name: WHYFLAG_REDIS_URL, value: "redis://whyflag-redis:6379"}
          - name: WHYFLAG_API_KEYS
            valueFrom:
              secretKeyRef: {name: whyflag, key: api-keys}
        resources:
          requests: {cpu: "1", memory: 1Gi}
          limits: {cpu: "2", memory: 2Gi}
        startupProbe: {httpGet: {path: /readyz, port: 8000}, periodSeconds: 2, failureThreshold: 60}
        livenessProbe: {httpGet: {path: /healthz, port: 8000}, timeoutSeconds: 5}
        readinessProbe: {httpGet: {path: /readyz, port: 8000}}
