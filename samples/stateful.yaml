# A StatefulSet with a volume for each pod. The certificate also covers each pod's own name under
# the Service stateful-headless.
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: stateful
spec:
  applicationImage: registry.example.com/ledger:1.0
  replicas: 3
  statefulSet:
    storage:
      size: 1Gi
      mountPath: /data
  podSecurityContext:
    fsGroup: 65532 # lets a non-root app write to the volume
