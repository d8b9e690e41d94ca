apiVersion: apps/v1
kind: Deployment
metadata: {name: whyflag}
spec:
  selector:
    matchLabels: {app: whyflag}
  template:
    spec:
      tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
      containers:
        - name: whyflag
          image: whyflag:gpu
          resources:
            requests: {memory: 4Gi}
            limits: {memory: 6Gi, nvidia.com/gpu: "1"}
