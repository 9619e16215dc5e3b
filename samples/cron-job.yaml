# A nightly report that calls an API over mutual TLS. It finds the address in $ARCHIVE_URL.
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: nightly-report
spec:
  applicationImage: registry.example.com/report:1.0
  cronJob: {schedule: "0 3 * * *", timeZone: Etc/UTC, concurrencyPolicy: Forbid}
  connections: {to: [{name: archive}]}
  trust: {runtime: python}
---
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: archive
spec:
  applicationImage: registry.example.com/archive:1.0
  connections: {from: [{name: nightly-report}]}
  trust: {runtime: spring-boot, mutual: true}
