apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [whyflag.yaml, scaling.yaml, redis.yaml]
