# Two to ten pods by CPU use, of which a node drain takes one at a time.
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: autoscaled
spec:
  applicationImage: registry.example.com/shop:1.0
  resources:
    requests:
      cpu: 200m # the target below is a share of this
      memory: 128Mi
  autoscaling:
    minReplicas: 2
    maxReplicas: 10
    targetCPUUtilizationPercentage: 70
  disruptionBudget:
    maxUnavailable: 1
