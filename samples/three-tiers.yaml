# A front end, an API and a store that call each other over mutual TLS. Each side names the other.
# For a peer in another namespace, add `namespace` beside its name. See docs/connections.md.
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: web
spec:
  applicationImage: registry.example.com/web:1.0
  connections:
    to: [{name: api}]    # sets API_URL
  trust: {runtime: node}
  env:
    - {name: ORDERS_URL, value: $(API_URL)/orders}
---
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: api
spec:
  applicationImage: registry.example.com/api:1.0
  connections:
    from: [{name: web}]
    to: [{name: store, env: DATABASE_URL}]
  trust: {runtime: java}
  networkPolicy:
    egress: []    # nothing but the store and DNS
---
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: store
spec:
  applicationImage: registry.example.com/store:1.0
  statefulSet: {}
  connections:
    from: [{name: api}]
  trust: {runtime: go}
