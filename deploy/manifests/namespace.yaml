apiVersion: v1
kind: Namespace
metadata:
  name: runtime-component-operator
  labels:
    pod-security.kubernetes.io/enforce: restricted
