apiVersion: v1
kind: Namespace
metadata:
  name: kn-usher
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
