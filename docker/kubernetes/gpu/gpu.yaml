apiVersion: apps/v1
kind: Deployment
metadata: {name: whyflag}
spec:
  selector:
    matchLabels: {app: whyflag}
  strategy:  # a new pod needs the GPU of the one that it replaces
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    spec:
      tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
      containers:
        - name: whyflag
          image: whyflag:gpu
          resources:
            requests: {memory: 4Gi}
            limits: {memory: 6Gi, nvidia.com/gpu: "1"}
---
# Raise both to the GPUs that you have. A pod with none would stay pending, and stall every rollout.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: whyflag}
spec: {minReplicas: 1, maxReplicas: 1}
