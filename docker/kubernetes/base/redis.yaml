# Only a cache, so one copy with no disk.
apiVersion: apps/v1
kind: Deployment
metadata: {name: whyflag-redis}
spec:
  selector:
    matchLabels: {app: whyflag-redis}
  template:
    metadata:
      labels: {app: whyflag-redis}
    spec:
      containers:
        - name: redis
          image: redis:7.2-alpine
          args: [--maxmemory, 256mb, --maxmemory-policy, allkeys-lru, --save, ""]
          resources:
            requests: {cpu: 100m, memory: 384Mi}
            limits: {memory: 384Mi}
---
apiVersion: v1
kind: Service
metadata: {name: whyflag-redis}
spec:
  selector: {app: whyflag-redis}
  ports: [{port: 6379}]
---
# Whoever can write to the cache can change a verdict.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: whyflag-redis}
spec:
  podSelector:
    matchLabels: {app: whyflag-redis}
  ingress:
    - from:
        - podSelector: {matchLabels: {app: whyflag}}
        - podSelector: {matchLabels: {serving.kserve.io/inferenceservice: whyflag}}
