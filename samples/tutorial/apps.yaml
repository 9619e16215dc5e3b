apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: web
spec:
  connections:
    from: [{namespace: tutorial}]    # admits the visitor
    to: [{name: api}]                # sets API_URL
  trust: {runtime: node}

  # The rest stands in for an image of your own.
  applicationImage: docker.io/library/node:22-slim
  command: [node, /code/web.mjs]
  volumes: [{name: code, configMap: {name: code}}]
  volumeMounts: [{name: code, mountPath: /code}]
  securityContext: {runAsUser: 1000}    # the image's own user is root
---
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: api
spec:
  connections:
    from: [{name: web}]
  trust: {runtime: node}

  applicationImage: docker.io/library/node:22-slim
  command: [node, /code/api.mjs]
  volumes: [{name: code, configMap: {name: code}}]
  volumeMounts: [{name: code, mountPath: /code}]
  securityContext: {runAsUser: 1000}
