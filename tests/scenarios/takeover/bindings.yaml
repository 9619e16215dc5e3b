# Providers and consumers of the legacy API, in the order in which they are created. BACK and FRONT
# stand for two namespaces. The second "batch" is an edit, after which the Go operator has that
# component's bindings in another order than the spec.
{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: BACK}, stringData: {word: sesame}}
---
{apiVersion: v1, kind: Secret, metadata: {name: queue, namespace: FRONT}, stringData: {QUEUE_URL: "amqp://queue"}}
---
apiVersion: app.stacks/v1beta1
kind: RuntimeComponent
metadata: {name: api, namespace: BACK}
spec:
  applicationImage: registry.example/app:1
  service:
    provides:
      category: openapi
      protocol: https
      context: /v1
      auth: {password: {name: login, key: word}}
---
apiVersion: app.stacks/v1beta1
kind: RuntimeComponent
metadata: {name: my-db, namespace: BACK}
spec:
  applicationImage: registry.example/app:1
  service: {provides: {category: openapi}}
---
apiVersion: app.stacks/v1beta1
kind: RuntimeComponent
metadata: {name: near, namespace: BACK}
spec:
  applicationImage: registry.example/app:1
  service:
    consumes:
      - {category: openapi, name: api, mountPath: /bindings}
      - {category: openapi, name: my-db}
---
apiVersion: app.stacks/v1beta1
kind: RuntimeComponent
metadata: {name: web, namespace: FRONT}
spec:
  applicationImage: registry.example/app:1
  bindings: {resourceRef: queue}
  service:
    consumes: [{category: openapi, name: api, namespace: BACK, mountPath: /bindings}]
---
apiVersion: app.stacks/v1beta1
kind: RuntimeComponent
metadata: {name: batch, namespace: FRONT}
spec:
  applicationImage: registry.example/app:1
  service:
    consumes: [{category: openapi, name: my-db, namespace: BACK}]
---
apiVersion: app.stacks/v1beta1
kind: RuntimeComponent
metadata: {name: batch, namespace: FRONT}
spec:
  applicationImage: registry.example/app:1
  service:
    consumes:
      - {category: openapi, name: api, namespace: BACK}
      - {category: openapi, name: my-db, namespace: BACK}
