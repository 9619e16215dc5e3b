# The CRDs, and the operator for all namespaces. Use it as a base, and name your image in the overlay.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - chart/crds/runtimecomponents.yaml
  - chart/crds/runtimeoperations.yaml
  - manifests/namespace.yaml
  - manifests/operator.yaml
