# The plain manifests and the OLM bundle are generated from these defaults: run scripts/regenerate after an edit.

image:
  # A released chart names the image of its release. With the chart of a checkout, name your own build.
  repository: localhost/runtime-component-operator
  # Empty means the chart's appVersion.
  tag: ""
  # Such as sha256:0123..., used in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Empty means the whole cluster, under a ClusterRole. Otherwise each of these namespaces, which must exist,
# gets a Role, and the chart creates nothing cluster-scoped but the CRDs.
watchNamespaces: []
# With watchNamespaces, also allow the optional cluster-wide reads: CRDs, so that a new API is noticed at once,
# and ClusterIssuers, so that a status can say why one does not sign.
clusterReads: false

# One replica leads and the others stand by. From two up, a PodDisruptionBudget keeps one running.
replicas: 1

# Follow app.stacks/v1beta1 if its CRD is installed. The chart never installs that CRD.
legacyApi: true
# Run RuntimeOperations. Without them the operator has no right to execute commands in pods.
runtimeOperations: true

# Keys of the operator's ConfigMap, such as `maxConcurrentRollouts: 5`. Changing them restarts nothing.
# The chart always writes that ConfigMap, unless this is empty and someone else has made it.
settings: {}

# text or json
logFormat: text
extraArgs: []
extraEnv: []

monitoring:
  # Serve /metrics over plain HTTP on port 8080, behind a Service.
  enabled: false
  # These two need the Prometheus Operator's CRDs.
  serviceMonitor: false
  alerts: false
  # A ConfigMap with a Grafana dashboard, labelled for Grafana's sidecar. One dashboard serves every release.
  dashboard: false
  # Put on those three, for a Prometheus or a Grafana that selects by label.
  labels: {}

# A CertificateRequestPolicy that keeps each namespace to its own names on one issuer, and the right to use it.
# It needs cert-manager's approver-policy.
approvalPolicy:
  enabled: false
  # Such as ClusterIssuer/company. Empty means the setting serviceIssuer.
  issuer: ""
  # Names and IP addresses that any namespace may have although the policy would deny them, such as example.com.
  allowedNames: []
  # The account that makes the requests.
  certManager: {namespace: cert-manager, serviceAccount: cert-manager}

resources:
  requests:
    cpu: 20m
    memory: 32Mi
  limits:
    memory: 256Mi

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
# Empty means that replicas prefer different nodes.
affinity: {}
priorityClassName: ""
