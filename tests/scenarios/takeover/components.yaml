# What both operators are given when PEER_BIN names a 1.x release. The test adds the TLS Secrets
# "own" and "public".
{apiVersion: v1, kind: Secret, metadata: {name: pull-a}}
---
{apiVersion: v1, kind: Secret, metadata: {name: pull-b}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: custom}}
---
apiVersion: v1
kind: Secret
metadata: {name: network-expose-binding-override}
stringData: {basePath: /v2, token: t}
---
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata: {name: minimal}
spec: {applicationImage: registry.example/app:1}
---
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: pod
  labels: {team: a, app.kubernetes.io/component: frontend}
  annotations: {note: kept, image.opencontainers.org/source: https://code.example/app}
spec:
  applicationImage: registry.example:5000/a/b/app:1
  applicationName: shop
  applicationVersion: "1.0"
  pullPolicy: Always
  pullSecret: pull-a, pull-b
  replicas: 2
  serviceAccount: {mountToken: false}
  resources: {requests: {cpu: "0.5", memory: 1024Mi}, limits: {memory: 2Gi}}
  probes:
    startup: {}
    readiness: {httpGet: {port: 9000}, periodSeconds: 3}
    liveness: {exec: {command: [check]}}
  deployment:
    annotations: {scope: workload}
    updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 2}}
  env:
    - {name: A, value: "1"}
    - {name: TLS_DIR, value: /tls}
    - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
  envFrom: [{configMapRef: {name: settings}}]
  volumes: [{name: scratch, emptyDir: {}}]
  volumeMounts: [{name: scratch, mountPath: /scratch}]
  initContainers: [{name: prepare, image: registry.example/prepare:1}]
  sidecarContainers: [{name: log, image: registry.example/log:1, ports: [{containerPort: 9100}]}]
  securityContext: {runAsUser: 1000, capabilities: {add: [NET_BIND_SERVICE]}}
  affinity:
    architecture: [amd64, arm64]
    nodeAffinityLabels: {disk: "ssd, nvme", pool: apps}
  topologySpreadConstraints:
    constraints:
      - {topologyKey: kubernetes.io/hostname, maxSkew: 2, whenUnsatisfiable: DoNotSchedule}
      - {topologyKey: rack, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
  disableServiceLinks: true
  dns: {policy: None, config: {nameservers: [192.0.2.53]}}
  tolerations: [{key: spot, operator: Exists}]
  hostAliases: [{ip: 192.0.2.1, hostnames: [db]}]
  priorityClassName: high
---
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata: {name: network}
spec:
  applicationImage: registry.example/app:1
  expose: true
  service:
    type: NodePort
    port: 443
    targetPort: 9443
    portName: https
    ports: [{port: 9000}, {name: admin, port: 9001, targetPort: 9002}]
    annotations: {scope: service}
    certificate: {annotations: {scope: certificate}}
    bindable: true
    sessionAffinity: {type: ClientIP, config: {clientIP: {timeoutSeconds: 60}}}
  route:
    host: shop.example
    path: /shop
    pathType: Prefix
    annotations: {scope: route}
    certificateSecretRef: public
    insecureEdgeTerminationPolicy: Redirect
  autoscaling:
    minReplicas: 2
    maxReplicas: 5
    targetCPUUtilizationPercentage: 70
    targetMemoryUtilizationPercentage: 80
    metrics: [{type: Pods, pods: {metric: {name: load}, target: {type: AverageValue, averageValue: "3"}}}]
    behavior: {scaleDown: {stabilizationWindowSeconds: 30}}
  monitoring:
    labels: {team: a}
    endpoints: [{interval: 15s, path: /stats, relabelings: [{targetLabel: tier, replacement: web}]}]
---
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata: {name: stateful, annotations: {note: kept}}
spec:
  applicationImage: registry.example/app:1
  replicas: 3
  statefulSet:
    annotations: {scope: workload}
    storage: {size: 1Gi, className: fast, mountPath: /data}
  affinity: {architecture: [amd64]}
  networkPolicy: {namespaceLabels: {}, fromLabels: {team: a}}
  monitoring: {}
---
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata: {name: claim}
spec:
  applicationImage: registry.example/app:1
  serviceAccount: {name: custom}
  service: {certificateSecretRef: own, disableTopologyRouting: true}
  statefulSet:
    updateStrategy: {type: OnDelete}
    storage:
      mountPath: /data
      volumeClaimTemplate:
        metadata: {name: data}
        spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 2Gi}}}
  topologySpreadConstraints: {disableOperatorDefaults: true}
  networkPolicy: {disable: true}
---
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata: {name: plain}
spec:
  applicationImage: registry.example/app:1
  manageTLS: false
  expose: true
  replicas: 0
  serviceAccountName: custom
  service: {bindable: true}
  probes: {readiness: {}, liveness: {tcpSocket: {port: 8080}}}
  deployment: {updateStrategy: {type: Recreate}}
  networkPolicy: {namespaceLabels: {}, fromLabels: {}}
---
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: serverless
  annotations: {autoscaling.knative.dev/max-scale: "3"}
spec:
  applicationImage: registry.example/app:1
  createKnativeService: true
  env: [{name: A, value: "1"}]
  probes: {readiness: {}}
---
# All that we do differently on purpose.
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: divergent
  annotations: {argocd.argoproj.io/sync-wave: "1"}
spec:
  applicationImage: registry.example/app:1
  service:
    port: 443
    targetPort: 9443
    ports: [{name: dns, port: 53, protocol: UDP, appProtocol: dns}]
  probes: {readiness: {}}
  monitoring: {endpoints: [{path: /first}, {path: /second}]}
