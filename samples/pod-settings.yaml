# A pod with its own command, a gentle shutdown, and a way out of a namespace that denies all.
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: pod-settings
spec:
  applicationImage: registry.example.com/shop:1.0
  command: [/app/server]
  args: [--listen=:8080]
  nodeSelector:
    kubernetes.io/os: linux
  podSecurityContext:
    runAsUser: 65532
  lifecycle:
    preStop:
      exec:
        command: [/app/server, drain]
  terminationGracePeriodSeconds: 60
  networkPolicy:
    egress:
      - ports: # DNS
          - {port: 53, protocol: UDP}
          - {port: 53, protocol: TCP}
      - to:
          - podSelector:
              matchLabels:
                app.kubernetes.io/instance: stateful
