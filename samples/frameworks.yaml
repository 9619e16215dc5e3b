# Three apps with no TLS code that call each other over mutual TLS. See docs/runtimes.md.
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: checkout
spec:
  applicationImage: registry.example.com/checkout:1.0
  connections:
    to: [{name: prices}, {name: ledger}]
  trust: {runtime: spring-boot, mutual: true}
  # The kubelet has no certificate, so it probes a port that asks for none.
  env:
    - {name: MANAGEMENT_SERVER_PORT, value: "9000"}
    - {name: MANAGEMENT_SERVER_SSL_ENABLED, value: "false"}
  probes:
    readiness:
      httpGet: {path: /actuator/health, port: 9000, scheme: HTTP}
---
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: prices
spec:
  applicationImage: registry.example.com/prices:1.0    # built with quarkus.http.ssl.client-auth=required
  connections:
    from: [{name: checkout}]
  trust: {runtime: quarkus, mutual: true}
---
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: ledger
spec:
  applicationImage: registry.example.com/ledger:1.0
  service: {port: 9443}
  connections:
    from: [{name: checkout}]
  trust: {runtime: liberty, mutual: true}
