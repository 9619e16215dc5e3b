# The apps of docs/tutorial.md. Their code comes from a ConfigMap, so there is no image to build.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tutorial
resources: [namespace.yaml, apps.yaml, visitor.yaml]
configMapGenerator:
  - name: code
    files: [api.mjs, web.mjs, visitor.mjs]
generatorOptions:
  disableNameSuffixHash: true
