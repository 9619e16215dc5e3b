# Generated from src/api by scripts/regenerate. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    client.lifecycle.config.k8s.io/deletion: detach
    helm.sh/resource-policy: keep
    kapp.k14s.io/delete-strategy: orphan
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/name: runtime-component-operator
  name: runtimecomponents.rc.app.stacks
spec:
  group: rc.app.stacks
  names:
    kind: RuntimeComponent
    listKind: RuntimeComponentList
    plural: runtimecomponents
    shortNames:
    - comp
    - comps
    singular: runtimecomponent
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.applicationImage
      name: Image
      type: string
    - jsonPath: .spec.expose
      name: Exposed
      type: boolean
    - jsonPath: .status.conditions[?(@.type=='Reconciled')].status
      name: Reconciled
      type: string
    - jsonPath: .status.conditions[?(@.type=='Reconciled')].reason
      name: ReconciledReason
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Reconciled')].message
      name: ReconciledMessage
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='ResourcesReady')].status
      name: ResourcesReady
      type: string
    - jsonPath: .status.conditions[?(@.type=='ResourcesReady')].reason
      name: ResourcesReadyReason
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='ResourcesReady')].message
      name: ResourcesReadyMessage
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: ReadyReason
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].message
      name: ReadyMessage
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Warning')].status
      name: Warning
      type: string
    - jsonPath: .status.conditions[?(@.type=='Warning')].reason
      name: WarningReason
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Warning')].message
      name: WarningMessage
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.reason!='ApplicationNotReconciled')].reason
      name: Reason
      type: string
    - jsonPath: .status.certificate.notAfter
      name: Expires
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: >-
          An app to run from a container image. The operator gives it a certificate, a
          workload, a Service and whatever else the spec asks for.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: "The app to run. The operator never writes to it: defaults are applied in memory."
            properties:
              affinity:
                description: Where the pods are scheduled. By default they prefer different zones and nodes.
                properties:
                  architecture:
                    description: Processor architectures that the image runs on, most preferred first.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: set
                  nodeAffinity:
                    description: Rules about the nodes that the pods run on.
                    properties:
                      preferredDuringSchedulingIgnoredDuringExecution:
                        items:
                          properties:
                            preference:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchFields:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                              type: object
                              x-kubernetes-map-type: atomic
                            weight:
                              format: int32
                              type: integer
                          required:
                          - preference
                          - weight
                          type: object
                        type: array
                      requiredDuringSchedulingIgnoredDuringExecution:
                        properties:
                          nodeSelectorTerms:
                            items:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchFields:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                              type: object
                              x-kubernetes-map-type: atomic
                            type: array
                        required:
                        - nodeSelectorTerms
                        type: object
                        x-kubernetes-map-type: atomic
                    type: object
                  nodeAffinityLabels:
                    additionalProperties:
                      type: string
                    description: Node labels to require, each with a comma-separated list of accepted values.
                    type: object
                  podAffinity:
                    description: Rules that draw the pods towards other pods.
                    properties:
                      preferredDuringSchedulingIgnoredDuringExecution:
                        items:
                          properties:
                            podAffinityTerm:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            weight:
                              format: int32
                              type: integer
                          required:
                          - podAffinityTerm
                          - weight
                          type: object
                        type: array
                      requiredDuringSchedulingIgnoredDuringExecution:
                        items:
                          properties:
                            labelSelector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                              x-kubernetes-map-type: atomic
                            matchLabelKeys:
                              items:
                                type: string
                              type: array
                            mismatchLabelKeys:
                              items:
                                type: string
                              type: array
                            namespaceSelector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                              x-kubernetes-map-type: atomic
                            namespaces:
                              items:
                                type: string
                              type: array
                            topologyKey:
                              type: string
                          required:
                          - topologyKey
                          type: object
                        type: array
                    type: object
                  podAntiAffinity:
                    description: Rules that keep the pods away from other pods.
                    properties:
                      preferredDuringSchedulingIgnoredDuringExecution:
                        items:
                          properties:
                            podAffinityTerm:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            weight:
                              format: int32
                              type: integer
                          required:
                          - podAffinityTerm
                          - weight
                          type: object
                        type: array
                      requiredDuringSchedulingIgnoredDuringExecution:
                        items:
                          properties:
                            labelSelector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                              x-kubernetes-map-type: atomic
                            matchLabelKeys:
                              items:
                                type: string
                              type: array
                            mismatchLabelKeys:
                              items:
                                type: string
                              type: array
                            namespaceSelector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                              x-kubernetes-map-type: atomic
                            namespaces:
                              items:
                                type: string
                              type: array
                            topologyKey:
                              type: string
                          required:
                          - topologyKey
                          type: object
                        type: array
                    type: object
                type: object
              applicationImage:
                description: >-
                  Image of the `app` container. On OpenShift it may also name an image stream
                  tag, as `[namespace/]name[:tag]`.
                type: string
              applicationName:
                description: >-
                  The application that this component belongs to, set as the
                  `app.kubernetes.io/part-of` label. Defaults to the component's own label of that name, then to its
                  name.
                type: string
              applicationVersion:
                description: Value of the `app.kubernetes.io/version` label.
                type: string
              args:
                description: Replaces the arguments that the image gives its entrypoint.
                items:
                  type: string
                type: array
              autoscaling:
                description: Scales the workload with a HorizontalPodAutoscaler.
                properties:
                  behavior:
                    description: How fast to scale up and down.
                    properties:
                      scaleDown:
                        properties:
                          policies:
                            items:
                              properties:
                                periodSeconds:
                                  format: int32
                                  type: integer
                                type:
                                  type: string
                                value:
                                  format: int32
                                  type: integer
                              required:
                              - periodSeconds
                              - type
                              - value
                              type: object
                            type: array
                          selectPolicy:
                            type: string
                          stabilizationWindowSeconds:
                            format: int32
                            type: integer
                          tolerance:
                            pattern: >-
                              ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                            x-kubernetes-int-or-string: true
                        type: object
                      scaleUp:
                        properties:
                          policies:
                            items:
                              properties:
                                periodSeconds:
                                  format: int32
                                  type: integer
                                type:
                                  type: string
                                value:
                                  format: int32
                                  type: integer
                              required:
                              - periodSeconds
                              - type
                              - value
                              type: object
                            type: array
                          selectPolicy:
                            type: string
                          stabilizationWindowSeconds:
                            format: int32
                            type: integer
                          tolerance:
                            pattern: >-
                              ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                            x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  maxReplicas:
                    description: The most pods to run. Needed.
                    format: int32
                    minimum: 1
                    type: integer
                  metrics:
                    description: Further metrics to scale on, after CPU and memory.
                    items:
                      properties:
                        containerResource:
                          properties:
                            container:
                              type: string
                            name:
                              type: string
                            target:
                              properties:
                                averageUtilization:
                                  format: int32
                                  type: integer
                                averageValue:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                                type:
                                  type: string
                                value:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                              required:
                              - type
                              type: object
                          required:
                          - container
                          - name
                          - target
                          type: object
                        external:
                          properties:
                            metric:
                              properties:
                                name:
                                  type: string
                                selector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                              required:
                              - name
                              type: object
                            target:
                              properties:
                                averageUtilization:
                                  format: int32
                                  type: integer
                                averageValue:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                                type:
                                  type: string
                                value:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                              required:
                              - type
                              type: object
                          required:
                          - metric
                          - target
                          type: object
                        object:
                          properties:
                            describedObject:
                              properties:
                                apiVersion:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            metric:
                              properties:
                                name:
                                  type: string
                                selector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                              required:
                              - name
                              type: object
                            target:
                              properties:
                                averageUtilization:
                                  format: int32
                                  type: integer
                                averageValue:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                                type:
                                  type: string
                                value:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                              required:
                              - type
                              type: object
                          required:
                          - describedObject
                          - metric
                          - target
                          type: object
                        pods:
                          properties:
                            metric:
                              properties:
                                name:
                                  type: string
                                selector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                              required:
                              - name
                              type: object
                            target:
                              properties:
                                averageUtilization:
                                  format: int32
                                  type: integer
                                averageValue:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                                type:
                                  type: string
                                value:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                              required:
                              - type
                              type: object
                          required:
                          - metric
                          - target
                          type: object
                        resource:
                          properties:
                            name:
                              type: string
                            target:
                              properties:
                                averageUtilization:
                                  format: int32
                                  type: integer
                                averageValue:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                                type:
                                  type: string
                                value:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                              required:
                              - type
                              type: object
                          required:
                          - name
                          - target
                          type: object
                        type:
                          type: string
                      required:
                      - type
                      type: object
                    type: array
                  minReplicas:
                    description: The fewest pods to run. Defaults to 1.
                    format: int32
                    type: integer
                  targetCPUUtilizationPercentage:
                    description: Average CPU use to aim for, as a percentage of the request.
                    format: int32
                    type: integer
                  targetMemoryUtilizationPercentage:
                    description: Average memory use to aim for, as a percentage of the request.
                    format: int32
                    type: integer
                type: object
              command:
                description: Replaces the image's entrypoint. No shell is involved.
                items:
                  type: string
                type: array
              connections:
                description: "Whom the app calls and who may call it. With this block or `trust`, even as `{}`, the component is a member: its pods get the roots that they need at `$TRUST_DIR` (`/etc/x509/trust`), and keep working through a change of CA."
                properties:
                  from:
                    description: >-
                      Who may call this app. The NetworkPolicy admits them beside those that it
                      admits anyway.
                    items:
                      properties:
                        name:
                          description: Name of the component. If absent, every pod in `namespace` may call.
                          type: string
                        namespace:
                          description: Its namespace. Defaults to this component's.
                          type: string
                      type: object
                    maxItems: 100
                    type: array
                  to:
                    description: The components that this app calls. Each must name this one in its own `from`.
                    items:
                      properties:
                        env:
                          description: >-
                            The variable that gets its address. Defaults to its name in capitals, with `_`
                            for `-`, and then `_URL`.
                          type: string
                        name:
                          description: Name of the component.
                          type: string
                        namespace:
                          description: Its namespace. Defaults to this component's.
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 100
                    type: array
                type: object
              createKnativeService:
                description: Runs the app as a Knative Service, in place of a workload and a Service.
                type: boolean
              cronJob:
                description: >-
                  If present, the app runs on a schedule, as a CronJob. It may call others, and
                  has no Service.
                properties:
                  activeDeadlineSeconds:
                    description: How long a run may last, with its retries, before it is stopped.
                    format: int64
                    minimum: 1
                    type: integer
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the CronJob and its pods.
                    type: object
                  backoffLimit:
                    description: How often a run gets a new pod after one has failed. Kubernetes' default is 6.
                    format: int32
                    minimum: 0
                    type: integer
                  concurrencyPolicy:
                    description: "What happens if the last run has not ended: `Allow` (the default) starts another beside it, `Forbid` holds the new one back, and `Replace` stops the old one."
                    type: string
                  failedJobsHistoryLimit:
                    description: How many Jobs that failed are kept. Kubernetes' default is 1.
                    format: int32
                    minimum: 0
                    type: integer
                  schedule:
                    description: >-
                      When to run, as five cron fields such as `0 3 * * *`, or a word such as
                      `@hourly`.
                    type: string
                  startingDeadlineSeconds:
                    description: How late a run may start before it is skipped.
                    format: int64
                    minimum: 0
                    type: integer
                  successfulJobsHistoryLimit:
                    description: >-
                      How many Jobs that succeeded are kept, with their logs. Kubernetes' default is
                      3.
                    format: int32
                    minimum: 0
                    type: integer
                  suspend:
                    description: Starts no further runs. Unlike with `spec.suspend`, edits and renewals go on.
                    type: boolean
                  timeZone:
                    description: >-
                      The zone in which to read the schedule, such as `Europe/Lisbon`. Defaults to
                      that of kube-controller-manager.
                    type: string
                required:
                - schedule
                type: object
              deployment:
                description: Settings of the Deployment. Not used when `statefulSet` is present.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the Deployment and its pods.
                    type: object
                  updateStrategy:
                    description: How old pods give way to new ones. Defaults to a rolling update.
                    properties:
                      rollingUpdate:
                        properties:
                          maxSurge:
                            x-kubernetes-int-or-string: true
                          maxUnavailable:
                            x-kubernetes-int-or-string: true
                        type: object
                      type:
                        type: string
                    type: object
                type: object
              disableServiceLinks:
                description: Stops Kubernetes from setting variables for every Service in the namespace.
                type: boolean
              disruptionBudget:
                description: Limits voluntary evictions with a PodDisruptionBudget.
                properties:
                  maxUnavailable:
                    description: "Pods that may be down after an eviction: a number or a percentage."
                    x-kubernetes-int-or-string: true
                  minAvailable:
                    description: "Pods that an eviction must leave running: a number or a percentage."
                    x-kubernetes-int-or-string: true
                type: object
                x-kubernetes-validations:
                - message: set minAvailable or maxUnavailable, not both
                  rule: "!(has(self.minAvailable) && has(self.maxUnavailable))"
              dns:
                description: Name resolution inside the pods.
                properties:
                  config:
                    description: Name servers, search domains and resolver options to add.
                    properties:
                      nameservers:
                        items:
                          type: string
                        type: array
                      options:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          type: object
                        type: array
                      searches:
                        items:
                          type: string
                        type: array
                    type: object
                  policy:
                    description: "`ClusterFirst` (the default), `ClusterFirstWithHostNet`, `Default` or `None`."
                    type: string
                type: object
              env:
                description: Environment variables of the `app` container.
                items:
                  properties:
                    name:
                      type: string
                    value:
                      type: string
                    valueFrom:
                      properties:
                        configMapKeyRef:
                          properties:
                            key:
                              type: string
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - key
                          type: object
                          x-kubernetes-map-type: atomic
                        fieldRef:
                          properties:
                            apiVersion:
                              type: string
                            fieldPath:
                              type: string
                          required:
                          - fieldPath
                          type: object
                          x-kubernetes-map-type: atomic
                        fileKeyRef:
                          properties:
                            key:
                              type: string
                            optional:
                              type: boolean
                            path:
                              type: string
                            volumeName:
                              type: string
                          required:
                          - key
                          - path
                          - volumeName
                          type: object
                          x-kubernetes-map-type: atomic
                        resourceFieldRef:
                          properties:
                            containerName:
                              type: string
                            divisor:
                              pattern: >-
                                ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                              x-kubernetes-int-or-string: true
                            resource:
                              type: string
                          required:
                          - resource
                          type: object
                          x-kubernetes-map-type: atomic
                        secretKeyRef:
                          properties:
                            key:
                              type: string
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - key
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              envFrom:
                description: ConfigMaps and Secrets whose keys all become variables of the `app` container.
                items:
                  properties:
                    configMapRef:
                      properties:
                        name:
                          type: string
                        optional:
                          type: boolean
                      type: object
                      x-kubernetes-map-type: atomic
                    prefix:
                      type: string
                    secretRef:
                      properties:
                        name:
                          type: string
                        optional:
                          type: boolean
                      type: object
                      x-kubernetes-map-type: atomic
                  type: object
                type: array
              expose:
                description: Makes the app reachable from outside the cluster, as `route` describes.
                type: boolean
              hostAliases:
                description: Extra lines for the pods' `/etc/hosts`.
                items:
                  properties:
                    hostnames:
                      items:
                        type: string
                      type: array
                    ip:
                      type: string
                  required:
                  - ip
                  type: object
                type: array
              initContainers:
                description: >-
                  Containers that run before the app. They get no certificate mount and no
                  security defaults.
                items:
                  properties:
                    args:
                      items:
                        type: string
                      type: array
                    command:
                      items:
                        type: string
                      type: array
                    env:
                      items:
                        properties:
                          name:
                            type: string
                          value:
                            type: string
                          valueFrom:
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                type: object
                                x-kubernetes-map-type: atomic
                              fieldRef:
                                properties:
                                  apiVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                                required:
                                - fieldPath
                                type: object
                                x-kubernetes-map-type: atomic
                              fileKeyRef:
                                properties:
                                  key:
                                    type: string
                                  optional:
                                    type: boolean
                                  path:
                                    type: string
                                  volumeName:
                                    type: string
                                required:
                                - key
                                - path
                                - volumeName
                                type: object
                                x-kubernetes-map-type: atomic
                              resourceFieldRef:
                                properties:
                                  containerName:
                                    type: string
                                  divisor:
                                    pattern: >-
                                      ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                    x-kubernetes-int-or-string: true
                                  resource:
                                    type: string
                                required:
                                - resource
                                type: object
                                x-kubernetes-map-type: atomic
                              secretKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                        required:
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                    envFrom:
                      items:
                        properties:
                          configMapRef:
                            properties:
                              name:
                                type: string
                              optional:
                                type: boolean
                            type: object
                            x-kubernetes-map-type: atomic
                          prefix:
                            type: string
                          secretRef:
                            properties:
                              name:
                                type: string
                              optional:
                                type: boolean
                            type: object
                            x-kubernetes-map-type: atomic
                        type: object
                      type: array
                    image:
                      type: string
                    imagePullPolicy:
                      type: string
                    lifecycle:
                      properties:
                        postStart:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                path:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                                protocol:
                                  type: string
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            sleep:
                              properties:
                                seconds:
                                  format: int64
                                  type: integer
                              required:
                              - seconds
                              type: object
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                          type: object
                        preStop:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                path:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                                protocol:
                                  type: string
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            sleep:
                              properties:
                                seconds:
                                  format: int64
                                  type: integer
                              required:
                              - seconds
                              type: object
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                          type: object
                        stopSignal:
                          type: string
                      type: object
                    livenessProbe:
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            mode:
                              type: string
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          properties:
                            host:
                              type: string
                            httpHeaders:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            path:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                            protocol:
                              type: string
                            scheme:
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
                          format: int32
                          type: integer
                      type: object
                    name:
                      type: string
                    ports:
                      items:
                        properties:
                          containerPort:
                            format: int32
                            type: integer
                          hostIP:
                            type: string
                          hostPort:
                            format: int32
                            type: integer
                          name:
                            type: string
                          protocol:
                            default: TCP
                            type: string
                        required:
                        - containerPort
                        type: object
                      type: array
                      x-kubernetes-list-map-keys:
                      - containerPort
                      - protocol
                      x-kubernetes-list-type: map
                    readinessProbe:
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            mode:
                              type: string
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          properties:
                            host:
                              type: string
                            httpHeaders:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            path:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                            protocol:
                              type: string
                            scheme:
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
                          format: int32
                          type: integer
                      type: object
                    resizePolicy:
                      items:
                        properties:
                          resourceName:
                            type: string
                          restartPolicy:
                            type: string
                        required:
                        - resourceName
                        - restartPolicy
                        type: object
                      type: array
                    resources:
                      properties:
                        claims:
                          items:
                            properties:
                              name:
                                type: string
                              request:
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        limits:
                          additionalProperties:
                            pattern: >-
                              ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                            x-kubernetes-int-or-string: true
                          type: object
                        requests:
                          additionalProperties:
                            pattern: >-
                              ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                            x-kubernetes-int-or-string: true
                          type: object
                      type: object
                    restartPolicy:
                      type: string
                    restartPolicyRules:
                      items:
                        properties:
                          action:
                            type: string
                          exitCodes:
                            properties:
                              operator:
                                type: string
                              values:
                                items:
                                  format: int32
                                  type: integer
                                type: array
                                x-kubernetes-list-type: set
                            required:
                            - operator
                            type: object
                        required:
                        - action
                        type: object
                      type: array
                    securityContext:
                      properties:
                        allowPrivilegeEscalation:
                          type: boolean
                        appArmorProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        capabilities:
                          properties:
                            add:
                              items:
                                type: string
                              type: array
                            drop:
                              items:
                                type: string
                              type: array
                          type: object
                        privileged:
                          type: boolean
                        procMount:
                          type: string
                        readOnlyRootFilesystem:
                          type: boolean
                        runAsGroup:
                          format: int64
                          type: integer
                        runAsNonRoot:
                          type: boolean
                        runAsUser:
                          format: int64
                          type: integer
                        seLinuxOptions:
                          properties:
                            level:
                              type: string
                            role:
                              type: string
                            type:
                              type: string
                            user:
                              type: string
                          type: object
                        seccompProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        windowsOptions:
                          properties:
                            gmsaCredentialSpec:
                              type: string
                            gmsaCredentialSpecName:
                              type: string
                            hostProcess:
                              type: boolean
                            runAsUserName:
                              type: string
                          type: object
                      type: object
                    startupProbe:
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            mode:
                              type: string
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          properties:
                            host:
                              type: string
                            httpHeaders:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            path:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                            protocol:
                              type: string
                            scheme:
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
                          format: int32
                          type: integer
                      type: object
                    stdin:
                      type: boolean
                    stdinOnce:
                      type: boolean
                    terminationMessagePath:
                      type: string
                    terminationMessagePolicy:
                      type: string
                    tty:
                      type: boolean
                    volumeDevices:
                      items:
                        properties:
                          devicePath:
                            type: string
                          name:
                            type: string
                        required:
                        - devicePath
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-map-keys:
                      - devicePath
                      x-kubernetes-list-type: map
                    volumeMounts:
                      items:
                        properties:
                          bindMountOptions:
                            items:
                              type: string
                            type: array
                          mountPath:
                            type: string
                          mountPropagation:
                            type: string
                          name:
                            type: string
                          readOnly:
                            type: boolean
                          recursiveReadOnly:
                            type: string
                          subPath:
                            type: string
                          subPathExpr:
                            type: string
                        required:
                        - mountPath
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-map-keys:
                      - mountPath
                      x-kubernetes-list-type: map
                    workingDir:
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              lifecycle:
                description: Hooks that run after the `app` container starts and before it stops.
                properties:
                  postStart:
                    properties:
                      exec:
                        properties:
                          command:
                            items:
                              type: string
                            type: array
                        type: object
                      httpGet:
                        properties:
                          host:
                            type: string
                          httpHeaders:
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                          path:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                          protocol:
                            type: string
                          scheme:
                            type: string
                        required:
                        - port
                        type: object
                      sleep:
                        properties:
                          seconds:
                            format: int64
                            type: integer
                        required:
                        - seconds
                        type: object
                      tcpSocket:
                        properties:
                          host:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                        required:
                        - port
                        type: object
                    type: object
                  preStop:
                    properties:
                      exec:
                        properties:
                          command:
                            items:
                              type: string
                            type: array
                        type: object
                      httpGet:
                        properties:
                          host:
                            type: string
                          httpHeaders:
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                          path:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                          protocol:
                            type: string
                          scheme:
                            type: string
                        required:
                        - port
                        type: object
                      sleep:
                        properties:
                          seconds:
                            format: int64
                            type: integer
                        required:
                        - seconds
                        type: object
                      tcpSocket:
                        properties:
                          host:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                        required:
                        - port
                        type: object
                    type: object
                  stopSignal:
                    type: string
                type: object
              manageTLS:
                description: >-
                  Whether to obtain a certificate for the Service and mount it at `$TLS_DIR`
                  (`/etc/x509/certs`). Defaults to true.
                type: boolean
              monitoring:
                description: If present, a ServiceMonitor has Prometheus scrape the app.
                properties:
                  endpoints:
                    description: What to scrape. Defaults to the Service's main port.
                    items:
                      properties:
                        authorization:
                          description: Content of the `Authorization` header.
                          properties:
                            credentials:
                              description: The Secret key that holds the rest of the header.
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                            type:
                              description: The header's scheme. Prometheus' default is `Bearer`.
                              type: string
                          type: object
                        basicAuth:
                          description: Signs in with a user name and password.
                          properties:
                            password:
                              description: The Secret key that holds the password.
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                            username:
                              description: The Secret key that holds the user name.
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                          type: object
                        bearerTokenFile:
                          description: A file in Prometheus' own container that holds a bearer token.
                          type: string
                        bearerTokenSecret:
                          description: The Secret key that holds a bearer token.
                          properties:
                            key:
                              type: string
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - key
                          type: object
                          x-kubernetes-map-type: atomic
                        enableHttp2:
                          description: Whether the scrape may use HTTP/2.
                          type: boolean
                        filterRunning:
                          description: Whether pods that have ended are skipped.
                          type: boolean
                        followRedirects:
                          description: Whether the scrape follows HTTP redirects.
                          type: boolean
                        honorLabels:
                          description: On a clash, keeps the app's labels over the target's.
                          type: boolean
                        honorTimestamps:
                          description: Keeps the timestamps that the app reports.
                          type: boolean
                        interval:
                          description: Time between scrapes, such as `30s`.
                          pattern: ^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$
                          type: string
                        metricRelabelings:
                          description: Rewrites or drops samples after the scrape.
                          items:
                            properties:
                              action:
                                default: replace
                                description: What the rule does. Defaults to `replace`.
                                enum:
                                - replace
                                - keep
                                - drop
                                - hashmod
                                - labelmap
                                - labeldrop
                                - labelkeep
                                - lowercase
                                - uppercase
                                - keepequal
                                - dropequal
                                - Replace
                                - Keep
                                - Drop
                                - HashMod
                                - LabelMap
                                - LabelDrop
                                - LabelKeep
                                - Lowercase
                                - Uppercase
                                - KeepEqual
                                - DropEqual
                                type: string
                              modulus:
                                description: The divisor of `hashmod`.
                                format: int64
                                type: integer
                              regex:
                                description: The expression that the input is matched against.
                                type: string
                              replacement:
                                description: The result, which may refer to groups of `regex`.
                                type: string
                              separator:
                                description: What joins those values.
                                type: string
                              sourceLabels:
                                description: Labels whose values are joined to form the rule's input.
                                items:
                                  type: string
                                type: array
                              targetLabel:
                                description: The label that receives the result.
                                type: string
                            type: object
                          type: array
                        noProxy:
                          description: Comma-separated hosts and networks that bypass the proxy.
                          type: string
                        oauth2:
                          description: Signs in with a token from an OAuth 2.0 server.
                          properties:
                            clientId:
                              description: Where the client's ID is kept.
                              properties:
                                configMap:
                                  description: Takes the value from a ConfigMap.
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                                secret:
                                  description: Takes the value from a Secret.
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                              type: object
                            clientSecret:
                              description: The Secret key that holds the client's secret.
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                            endpointParams:
                              additionalProperties:
                                type: string
                              description: Further parameters of the token request.
                              type: object
                            noProxy:
                              description: Comma-separated hosts and networks that bypass the proxy.
                              type: string
                            proxyConnectHeader:
                              additionalProperties:
                                items:
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                                type: array
                              description: Headers for the proxy's CONNECT request, with values from Secrets.
                              type: object
                              x-kubernetes-map-type: atomic
                            proxyFromEnvironment:
                              description: Takes the proxy from Prometheus' environment.
                              type: boolean
                            proxyUrl:
                              description: A proxy to request tokens through.
                              pattern: ^(http|https|socks5)://.+$
                              type: string
                            scopes:
                              description: Scopes to request.
                              items:
                                type: string
                              type: array
                            tlsConfig:
                              description: TLS settings for the token request.
                              properties:
                                ca:
                                  description: The CA that the token server's certificate must come from.
                                  properties:
                                    configMap:
                                      description: Takes the value from a ConfigMap.
                                      properties:
                                        key:
                                          type: string
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                      required:
                                      - key
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    secret:
                                      description: Takes the value from a Secret.
                                      properties:
                                        key:
                                          type: string
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                      required:
                                      - key
                                      type: object
                                      x-kubernetes-map-type: atomic
                                  type: object
                                cert:
                                  description: The client certificate to present.
                                  properties:
                                    configMap:
                                      description: Takes the value from a ConfigMap.
                                      properties:
                                        key:
                                          type: string
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                      required:
                                      - key
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    secret:
                                      description: Takes the value from a Secret.
                                      properties:
                                        key:
                                          type: string
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                      required:
                                      - key
                                      type: object
                                      x-kubernetes-map-type: atomic
                                  type: object
                                insecureSkipVerify:
                                  description: Accepts any certificate.
                                  type: boolean
                                keySecret:
                                  description: The Secret key that holds the client's private key.
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                                maxVersion:
                                  description: The newest protocol version to offer.
                                  enum:
                                  - TLS10
                                  - TLS11
                                  - TLS12
                                  - TLS13
                                  type: string
                                minVersion:
                                  description: The oldest protocol version to accept.
                                  enum:
                                  - TLS10
                                  - TLS11
                                  - TLS12
                                  - TLS13
                                  type: string
                                serverName:
                                  description: The host name to expect in the token server's certificate.
                                  type: string
                              type: object
                            tokenUrl:
                              description: Where tokens are requested.
                              minLength: 1
                              type: string
                          required:
                          - clientId
                          - clientSecret
                          - tokenUrl
                          type: object
                        params:
                          additionalProperties:
                            items:
                              type: string
                            type: array
                          description: Query parameters of the scrape.
                          type: object
                        path:
                          description: Path of the metrics. Prometheus' default is `/metrics`.
                          type: string
                        port:
                          description: Name of the Service port to scrape. Wins over `targetPort`.
                          type: string
                        proxyConnectHeader:
                          additionalProperties:
                            items:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                            type: array
                          description: Headers for the proxy's CONNECT request, with values from Secrets.
                          type: object
                          x-kubernetes-map-type: atomic
                        proxyFromEnvironment:
                          description: Takes the proxy from Prometheus' environment.
                          type: boolean
                        proxyUrl:
                          description: A proxy to scrape through.
                          pattern: ^(http|https|socks5)://.+$
                          type: string
                        relabelings:
                          description: Rewrites the target's labels before the scrape.
                          items:
                            properties:
                              action:
                                default: replace
                                description: What the rule does. Defaults to `replace`.
                                enum:
                                - replace
                                - keep
                                - drop
                                - hashmod
                                - labelmap
                                - labeldrop
                                - labelkeep
                                - lowercase
                                - uppercase
                                - keepequal
                                - dropequal
                                - Replace
                                - Keep
                                - Drop
                                - HashMod
                                - LabelMap
                                - LabelDrop
                                - LabelKeep
                                - Lowercase
                                - Uppercase
                                - KeepEqual
                                - DropEqual
                                type: string
                              modulus:
                                description: The divisor of `hashmod`.
                                format: int64
                                type: integer
                              regex:
                                description: The expression that the input is matched against.
                                type: string
                              replacement:
                                description: The result, which may refer to groups of `regex`.
                                type: string
                              separator:
                                description: What joins those values.
                                type: string
                              sourceLabels:
                                description: Labels whose values are joined to form the rule's input.
                                items:
                                  type: string
                                type: array
                              targetLabel:
                                description: The label that receives the result.
                                type: string
                            type: object
                          type: array
                        scheme:
                          description: Protocol of the scrape. With managed TLS it defaults to `https`.
                          enum:
                          - http
                          - https
                          - HTTP
                          - HTTPS
                          type: string
                        scrapeTimeout:
                          description: Time after which a scrape counts as failed.
                          pattern: ^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$
                          type: string
                        targetPort:
                          description: Name or number of the container port to scrape.
                          x-kubernetes-int-or-string: true
                        tlsConfig:
                          description: >-
                            How Prometheus verifies the app, and identifies itself. With managed TLS, the
                            CA and `serverName` default to those of the app's certificate.
                          properties:
                            ca:
                              description: The CA that the app's certificate must come from.
                              properties:
                                configMap:
                                  description: Takes the value from a ConfigMap.
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                                secret:
                                  description: Takes the value from a Secret.
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                              type: object
                            caFile:
                              description: The same as `ca`, as a file in Prometheus' own container.
                              type: string
                            cert:
                              description: The client certificate to present.
                              properties:
                                configMap:
                                  description: Takes the value from a ConfigMap.
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                                secret:
                                  description: Takes the value from a Secret.
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                              type: object
                            certFile:
                              description: The same as `cert`, as a file in Prometheus' own container.
                              type: string
                            insecureSkipVerify:
                              description: Accepts any certificate.
                              type: boolean
                            keyFile:
                              description: The same as `keySecret`, as a file in Prometheus' own container.
                              type: string
                            keySecret:
                              description: The Secret key that holds the client's private key.
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                            maxVersion:
                              description: The newest protocol version to offer.
                              enum:
                              - TLS10
                              - TLS11
                              - TLS12
                              - TLS13
                              type: string
                            minVersion:
                              description: The oldest protocol version to accept.
                              enum:
                              - TLS10
                              - TLS11
                              - TLS12
                              - TLS13
                              type: string
                            serverName:
                              description: The host name to expect in the app's certificate.
                              type: string
                          type: object
                        trackTimestampsStaleness:
                          description: Marks series as stale even when they carry their own timestamps.
                          type: boolean
                      type: object
                    type: array
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels for the ServiceMonitor, by which a Prometheus selects it.
                    type: object
                type: object
              networkPolicy:
                description: The pods' NetworkPolicy. Unless it is disabled there always is one.
                properties:
                  disable:
                    description: Makes no NetworkPolicy.
                    type: boolean
                  egress:
                    description: >-
                      Where the pods may connect to. If absent, the policy says nothing about
                      outgoing traffic; `[]` allows none.
                    items:
                      properties:
                        ports:
                          items:
                            properties:
                              endPort:
                                format: int32
                                type: integer
                              port:
                                x-kubernetes-int-or-string: true
                              protocol:
                                type: string
                            type: object
                          type: array
                        to:
                          items:
                            properties:
                              ipBlock:
                                properties:
                                  cidr:
                                    type: string
                                  except:
                                    items:
                                      type: string
                                    type: array
                                required:
                                - cidr
                                type: object
                              namespaceSelector:
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                      - key
                                      - operator
                                      type: object
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                                x-kubernetes-map-type: atomic
                              podSelector:
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                      - key
                                      - operator
                                      type: object
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                          type: array
                      type: object
                    type: array
                  fromLabels:
                    additionalProperties:
                      type: string
                    description: >-
                      Labels of the pods that may connect. If absent, those of the same application;
                      `{}` means all. For an exposed app, absent means all too, except on OpenShift.
                    type: object
                  ingress:
                    description: >-
                      Further peers that may connect, and to which ports of the pods. These rules are
                      added to the operator's own.
                    items:
                      properties:
                        from:
                          items:
                            properties:
                              ipBlock:
                                properties:
                                  cidr:
                                    type: string
                                  except:
                                    items:
                                      type: string
                                    type: array
                                required:
                                - cidr
                                type: object
                              namespaceSelector:
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                      - key
                                      - operator
                                      type: object
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                                x-kubernetes-map-type: atomic
                              podSelector:
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                      - key
                                      - operator
                                      type: object
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                          type: array
                        ports:
                          items:
                            properties:
                              endPort:
                                format: int32
                                type: integer
                              port:
                                x-kubernetes-int-or-string: true
                              protocol:
                                type: string
                            type: object
                          type: array
                      type: object
                    type: array
                  namespaceLabels:
                    additionalProperties:
                      type: string
                    description: >-
                      Labels of the namespaces that may connect. If absent, only the component's own;
                      `{}` means all. For an exposed app, absent means all too, except on OpenShift.
                    type: object
                type: object
                x-kubernetes-validations:
                - message: "egress needs the policy that disable turns off: remove one of them"
                  rule: "!(has(self.egress) && has(self.disable) && self.disable)"
                - message: "ingress needs the policy that disable turns off: remove one of them"
                  rule: "!(has(self.ingress) && size(self.ingress) > 0 && has(self.disable) && self.disable)"
              nodeSelector:
                additionalProperties:
                  type: string
                description: Labels that a node must have to run the pods.
                type: object
              podSecurityContext:
                description: Security context of the whole pod, for settings such as `fsGroup`.
                properties:
                  appArmorProfile:
                    properties:
                      localhostProfile:
                        type: string
                      type:
                        type: string
                    required:
                    - type
                    type: object
                  fsGroup:
                    format: int64
                    type: integer
                  fsGroupChangePolicy:
                    type: string
                  runAsGroup:
                    format: int64
                    type: integer
                  runAsNonRoot:
                    type: boolean
                  runAsUser:
                    format: int64
                    type: integer
                  seLinuxChangePolicy:
                    type: string
                  seLinuxOptions:
                    properties:
                      level:
                        type: string
                      role:
                        type: string
                      type:
                        type: string
                      user:
                        type: string
                    type: object
                  seccompProfile:
                    properties:
                      localhostProfile:
                        type: string
                      type:
                        type: string
                    required:
                    - type
                    type: object
                  supplementalGroups:
                    items:
                      format: int64
                      type: integer
                    type: array
                  supplementalGroupsPolicy:
                    type: string
                  sysctls:
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                      required:
                      - name
                      - value
                      type: object
                    type: array
                  windowsOptions:
                    properties:
                      gmsaCredentialSpec:
                        type: string
                      gmsaCredentialSpecName:
                        type: string
                      hostProcess:
                        type: boolean
                      runAsUserName:
                        type: string
                    type: object
                type: object
              priorityClassName:
                description: The PriorityClass of the pods.
                type: string
              probes:
                description: >-
                  Health checks of the `app` container. With no startup or readiness probe, a pod
                  of an app that is called is ready once it listens.
                properties:
                  liveness:
                    description: >-
                      Restarts the container when it fails. `{}` checks `/health/live` on the app's
                      port.
                    properties:
                      exec:
                        properties:
                          command:
                            items:
                              type: string
                            type: array
                        type: object
                      failureThreshold:
                        format: int32
                        type: integer
                      grpc:
                        properties:
                          mode:
                            type: string
                          port:
                            format: int32
                            type: integer
                          service:
                            type: string
                        required:
                        - port
                        type: object
                      httpGet:
                        properties:
                          host:
                            type: string
                          httpHeaders:
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                          path:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                          protocol:
                            type: string
                          scheme:
                            type: string
                        required:
                        - port
                        type: object
                      initialDelaySeconds:
                        format: int32
                        type: integer
                      periodSeconds:
                        format: int32
                        type: integer
                      successThreshold:
                        format: int32
                        type: integer
                      tcpSocket:
                        properties:
                          host:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                        required:
                        - port
                        type: object
                      terminationGracePeriodSeconds:
                        format: int64
                        type: integer
                      timeoutSeconds:
                        format: int32
                        type: integer
                    type: object
                  readiness:
                    description: >-
                      Keeps traffic away while it fails. `{}` checks `/health/ready` on the app's
                      port.
                    properties:
                      exec:
                        properties:
                          command:
                            items:
                              type: string
                            type: array
                        type: object
                      failureThreshold:
                        format: int32
                        type: integer
                      grpc:
                        properties:
                          mode:
                            type: string
                          port:
                            format: int32
                            type: integer
                          service:
                            type: string
                        required:
                        - port
                        type: object
                      httpGet:
                        properties:
                          host:
                            type: string
                          httpHeaders:
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                          path:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                          protocol:
                            type: string
                          scheme:
                            type: string
                        required:
                        - port
                        type: object
                      initialDelaySeconds:
                        format: int32
                        type: integer
                      periodSeconds:
                        format: int32
                        type: integer
                      successThreshold:
                        format: int32
                        type: integer
                      tcpSocket:
                        properties:
                          host:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                        required:
                        - port
                        type: object
                      terminationGracePeriodSeconds:
                        format: int64
                        type: integer
                      timeoutSeconds:
                        format: int32
                        type: integer
                    type: object
                  startup:
                    description: >-
                      Holds the other probes back until it passes. `{}` checks `/health/started` on
                      the app's port.
                    properties:
                      exec:
                        properties:
                          command:
                            items:
                              type: string
                            type: array
                        type: object
                      failureThreshold:
                        format: int32
                        type: integer
                      grpc:
                        properties:
                          mode:
                            type: string
                          port:
                            format: int32
                            type: integer
                          service:
                            type: string
                        required:
                        - port
                        type: object
                      httpGet:
                        properties:
                          host:
                            type: string
                          httpHeaders:
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                          path:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                          protocol:
                            type: string
                          scheme:
                            type: string
                        required:
                        - port
                        type: object
                      initialDelaySeconds:
                        format: int32
                        type: integer
                      periodSeconds:
                        format: int32
                        type: integer
                      successThreshold:
                        format: int32
                        type: integer
                      tcpSocket:
                        properties:
                          host:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                        required:
                        - port
                        type: object
                      terminationGracePeriodSeconds:
                        format: int64
                        type: integer
                      timeoutSeconds:
                        format: int32
                        type: integer
                    type: object
                type: object
              pullPolicy:
                description: "When to pull the image: `Always`, `IfNotPresent` (the default) or `Never`."
                type: string
              pullSecret:
                description: >-
                  Comma-separated names of image pull Secrets, added to the generated
                  ServiceAccount.
                type: string
              replicas:
                description: >-
                  Number of pods; not applied under `autoscaling`. If unset, the workload starts
                  with one and is left to whoever scales it. Removing it keeps the size, unless
                  that is 0. Set it before pointing an outside autoscaler at the component.
                format: int32
                type: integer
              resources:
                description: Resource requests and limits of the `app` container.
                properties:
                  claims:
                    items:
                      properties:
                        name:
                          type: string
                        request:
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  limits:
                    additionalProperties:
                      pattern: >-
                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                      x-kubernetes-int-or-string: true
                    type: object
                  requests:
                    additionalProperties:
                      pattern: >-
                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                      x-kubernetes-int-or-string: true
                    type: object
                type: object
              rollout:
                description: Which changes outside this spec restart the pods, and how old pods stop.
                properties:
                  drain:
                    description: >-
                      How long a pod goes on serving after it has left the Service, in whole seconds,
                      such as `15s`. It is added to the time that the pod has to stop. Defaults to
                      `5s`, and `0s` turns it off. Needs Kubernetes 1.30, and gives way to
                      `lifecycle.preStop`.
                    type: string
                  onCertificateRenewal:
                    description: >-
                      Restarts the pods when their certificate is renewed. Defaults to true; turn it
                      off for an app that reloads the files by itself.
                    type: boolean
                  onConfigChange:
                    description: >-
                      Restarts the pods when the content of a ConfigMap or Secret that they use
                      changes. Defaults to false.
                    type: boolean
                type: object
              route:
                description: "How an exposed app is reached: by an Ingress, an OpenShift Route or an HTTPRoute."
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the Ingress, Route or HTTPRoute.
                    type: object
                  certificate:
                    description: >-
                      Asks cert-manager for the public host's certificate, in place of
                      `certificateSecretRef`.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations for the Certificate.
                        type: object
                      commonName:
                        description: The subject's common name; at most 64 bytes.
                        type: string
                      dnsNames:
                        description: >-
                          Host names that the certificate is valid for. With `connections.from`, the
                          Service's certificate also gets the name that callers use.
                        items:
                          type: string
                        type: array
                      duration:
                        description: >-
                          Lifetime of the certificate, such as `2160h`; at least `1h`. There is no unit
                          for days.
                        type: string
                      emailAddresses:
                        description: E-mail addresses that the certificate is valid for.
                        items:
                          type: string
                        type: array
                      ipAddresses:
                        description: IP addresses that the certificate is valid for.
                        items:
                          type: string
                        type: array
                      isCA:
                        description: Asks for a certificate that can sign others.
                        type: boolean
                      issuerRef:
                        description: The issuer that signs the certificate, in place of the default one.
                        properties:
                          group:
                            description: API group of an external issuer. Defaults to `cert-manager.io`.
                            type: string
                          kind:
                            description: "`Issuer`, `ClusterIssuer`, or the kind of an external issuer."
                            type: string
                          name:
                            description: Name of the issuer.
                            type: string
                        required:
                        - name
                        type: object
                      keystores:
                        description: "Adds Java or PKCS #12 key stores to the Secret."
                        properties:
                          jks:
                            description: Adds `keystore.jks`, and `truststore.jks` if the issuer returns its CA.
                            properties:
                              alias:
                                description: Name of the key's entry in the store. Needs cert-manager 1.15.
                                type: string
                              create:
                                description: Whether to write the store.
                                type: boolean
                              password:
                                description: >-
                                  The password in plain text, in place of `passwordSecretRef`. Needs cert-manager
                                  1.17.
                                type: string
                              passwordSecretRef:
                                description: The Secret key that holds the store's password.
                                properties:
                                  key:
                                    description: The key within that Secret.
                                    type: string
                                  name:
                                    description: Name of a Secret in the component's namespace.
                                    type: string
                                required:
                                - name
                                type: object
                            required:
                            - create
                            type: object
                          pkcs12:
                            description: Adds `keystore.p12`, and `truststore.p12` if the issuer returns its CA.
                            properties:
                              create:
                                description: Whether to write the store.
                                type: boolean
                              password:
                                description: >-
                                  The password in plain text, in place of `passwordSecretRef`. Needs cert-manager
                                  1.17.
                                type: string
                              passwordSecretRef:
                                description: The Secret key that holds the store's password.
                                properties:
                                  key:
                                    description: The key within that Secret.
                                    type: string
                                  name:
                                    description: Name of a Secret in the component's namespace.
                                    type: string
                                required:
                                - name
                                type: object
                              profile:
                                description: >-
                                  The set of ciphers that protects the store, such as `Modern2023`. Needs
                                  cert-manager 1.14.
                                type: string
                            required:
                            - create
                            type: object
                        type: object
                      privateKey:
                        description: The kind of key, and when it is replaced.
                        properties:
                          algorithm:
                            description: The key's algorithm. Defaults to `RSA`.
                            enum:
                            - RSA
                            - ECDSA
                            - Ed25519
                            type: string
                          encoding:
                            description: Format of `tls.key`. Defaults to `PKCS1`.
                            enum:
                            - PKCS1
                            - PKCS8
                            type: string
                          rotationPolicy:
                            description: Whether a renewal makes a new key. Defaults to `Always`.
                            enum:
                            - Always
                            - Never
                            type: string
                          size:
                            description: "Size in bits: 2048 to 8192 for RSA; 256, 384 or 521 for ECDSA."
                            format: int64
                            type: integer
                        type: object
                      renewBefore:
                        description: >-
                          How long before expiry to renew, such as `360h`; at least `5m`, and less than
                          `duration`.
                        type: string
                      renewBeforePercentage:
                        description: >-
                          The same as a share of the lifetime that the issuer grants, in place of
                          `renewBefore`. Needs cert-manager 1.16.
                        format: int32
                        maximum: 99
                        minimum: 1
                        type: integer
                      renewal:
                        description: >-
                          At which times of the day or week to renew, and so to restart the pods. Needs
                          cert-manager 1.21.
                        properties:
                          policy:
                            description: >-
                              Only `RenewBefore`, which is the default. A certificate that is never renewed
                              would expire.
                            enum:
                            - RenewBefore
                            type: string
                          windows:
                            description: A renewal that falls due outside these moves to one nearby, which may be later.
                            items:
                              properties:
                                cron:
                                  description: >-
                                    When the window opens, as the five fields of a crontab line, such as `0 3 * *
                                    0`.
                                  type: string
                                timezone:
                                  description: The zone of those times, such as `Europe/Paris`. Defaults to UTC.
                                  type: string
                                windowDuration:
                                  description: How long it stays open, such as `2h`.
                                  type: string
                              required:
                              - cron
                              - windowDuration
                              type: object
                            type: array
                        type: object
                      secretName:
                        description: The Secret that cert-manager writes the certificate and its key to.
                        type: string
                      subject:
                        description: The rest of the subject's name.
                        properties:
                          countries:
                            description: Values of the C attribute.
                            items:
                              type: string
                            type: array
                          localities:
                            description: Values of the L attribute.
                            items:
                              type: string
                            type: array
                          organizationalUnits:
                            description: Values of the OU attribute.
                            items:
                              type: string
                            type: array
                          organizations:
                            description: Values of the O attribute.
                            items:
                              type: string
                            type: array
                          postalCodes:
                            description: Values of the postalCode attribute.
                            items:
                              type: string
                            type: array
                          provinces:
                            description: Values of the ST attribute.
                            items:
                              type: string
                            type: array
                          serialNumber:
                            description: >-
                              The subject's serialNumber attribute, which is not the certificate's serial
                              number.
                            type: string
                          streetAddresses:
                            description: Values of the STREET attribute.
                            items:
                              type: string
                            type: array
                        type: object
                      uris:
                        description: URIs that the certificate is valid for, such as a SPIFFE ID.
                        items:
                          type: string
                        type: array
                      usages:
                        description: What the key may be used for, such as `server auth` and `client auth`.
                        items:
                          enum:
                          - any
                          - cert sign
                          - client auth
                          - code signing
                          - content commitment
                          - crl sign
                          - data encipherment
                          - decipher only
                          - digital signature
                          - email protection
                          - encipher only
                          - ipsec end system
                          - ipsec tunnel
                          - ipsec user
                          - key agreement
                          - key encipherment
                          - microsoft sgc
                          - netscape sgc
                          - ocsp signing
                          - s/mime
                          - server auth
                          - signing
                          - timestamping
                          type: string
                        type: array
                    type: object
                  certificateSecretRef:
                    description: >-
                      Your own Secret for the public host, with `tls.crt` and `tls.key`. A Route also
                      reads `ca.crt` and `destCA.crt`.
                    type: string
                  host:
                    description: >-
                      The public host name. Defaults to `<name>-<namespace>.<defaultHostname>` where
                      the operator has that setting.
                    type: string
                  ingressClassName:
                    description: The IngressClass that should serve the Ingress.
                    type: string
                  insecureEdgeTerminationPolicy:
                    description: "What an OpenShift Route does with plain HTTP: `Allow`, `Redirect` or `None`."
                    type: string
                  listener:
                    description: >-
                      If present, even as `{}`, a ListenerSet adds an HTTPS listener with the public
                      host's certificate to the one Gateway in `parentRefs`, and the HTTPRoute attaches
                      to that.
                    properties:
                      port:
                        description: The Gateway's port to listen on. Defaults to 443.
                        format: int32
                        maximum: 65535
                        minimum: 1
                        type: integer
                    type: object
                  parentRefs:
                    description: >-
                      Gateways to attach to. With any, the app gets an HTTPRoute in place of an
                      Ingress or Route, and a BackendTLSPolicy if it serves TLS.
                    items:
                      properties:
                        group:
                          description: API group of the parent. Defaults to `gateway.networking.k8s.io`.
                          type: string
                        kind:
                          description: Kind of the parent. Defaults to `Gateway`.
                          type: string
                        name:
                          description: Name of the parent.
                          maxLength: 253
                          minLength: 1
                          type: string
                        namespace:
                          description: Namespace of the parent. Defaults to the component's.
                          type: string
                        port:
                          description: Attaches only to listeners on this port.
                          format: int32
                          maximum: 65535
                          minimum: 1
                          type: integer
                        sectionName:
                          description: Attaches only to the listener of this name.
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 32
                    type: array
                  path:
                    description: The one path that leads to the app.
                    type: string
                  pathType:
                    description: "How a path is matched: `Exact`, `Prefix` or `ImplementationSpecific` (the default)."
                    type: string
                  paths:
                    description: >-
                      Several paths that lead to the app, in place of `path`. On OpenShift each gets
                      a Route.
                    items:
                      properties:
                        path:
                          description: The path, starting with `/`.
                          type: string
                        pathType:
                          description: How this path is matched. Defaults to the route's `pathType`.
                          enum:
                          - Exact
                          - Prefix
                          - ImplementationSpecific
                          type: string
                      required:
                      - path
                      type: object
                    type: array
                  termination:
                    description: "Where an OpenShift Route ends TLS: `edge`, `reencrypt` or `passthrough`."
                    type: string
                type: object
                x-kubernetes-validations:
                - message: set path or paths, not both
                  rule: "!(has(self.path) && size(self.path) > 0 && has(self.paths) && size(self.paths) > 0)"
                - message: set parentRefs for an HTTPRoute or ingressClassName for an Ingress, not both
                  rule: "!(has(self.parentRefs) && size(self.parentRefs) > 0 && has(self.ingressClassName) && size(self.ingressClassName) > 0)"
                - message: set certificate or certificateSecretRef, not both
                  rule: "!(has(self.certificate) && has(self.certificateSecretRef) && size(self.certificateSecretRef) > 0)"
              securityContext:
                description: >-
                  Security context of the `app` container. Keys left out default to a non-root,
                  unprivileged process with no capabilities and the runtime's seccomp profile.
                properties:
                  allowPrivilegeEscalation:
                    type: boolean
                  appArmorProfile:
                    properties:
                      localhostProfile:
                        type: string
                      type:
                        type: string
                    required:
                    - type
                    type: object
                  capabilities:
                    properties:
                      add:
                        items:
                          type: string
                        type: array
                      drop:
                        items:
                          type: string
                        type: array
                    type: object
                  privileged:
                    type: boolean
                  procMount:
                    type: string
                  readOnlyRootFilesystem:
                    type: boolean
                  runAsGroup:
                    format: int64
                    type: integer
                  runAsNonRoot:
                    type: boolean
                  runAsUser:
                    format: int64
                    type: integer
                  seLinuxOptions:
                    properties:
                      level:
                        type: string
                      role:
                        type: string
                      type:
                        type: string
                      user:
                        type: string
                    type: object
                  seccompProfile:
                    properties:
                      localhostProfile:
                        type: string
                      type:
                        type: string
                    required:
                    - type
                    type: object
                  windowsOptions:
                    properties:
                      gmsaCredentialSpec:
                        type: string
                      gmsaCredentialSpecName:
                        type: string
                      hostProcess:
                        type: boolean
                      runAsUserName:
                        type: string
                    type: object
                type: object
              service:
                description: The Service in front of the pods, and its certificate.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the Service, but not for a StatefulSet's headless one.
                    type: object
                  bindable:
                    description: Publishes the app's address in the Secret `<name>-expose-binding`.
                    type: boolean
                  certificate:
                    description: >-
                      What to ask cert-manager for. By default the namespace's own CA signs a
                      certificate for the Service's names.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations for the Certificate.
                        type: object
                      commonName:
                        description: The subject's common name; at most 64 bytes.
                        type: string
                      dnsNames:
                        description: >-
                          Host names that the certificate is valid for. With `connections.from`, the
                          Service's certificate also gets the name that callers use.
                        items:
                          type: string
                        type: array
                      duration:
                        description: >-
                          Lifetime of the certificate, such as `2160h`; at least `1h`. There is no unit
                          for days.
                        type: string
                      emailAddresses:
                        description: E-mail addresses that the certificate is valid for.
                        items:
                          type: string
                        type: array
                      ipAddresses:
                        description: IP addresses that the certificate is valid for.
                        items:
                          type: string
                        type: array
                      isCA:
                        description: Asks for a certificate that can sign others.
                        type: boolean
                      issuerRef:
                        description: The issuer that signs the certificate, in place of the default one.
                        properties:
                          group:
                            description: API group of an external issuer. Defaults to `cert-manager.io`.
                            type: string
                          kind:
                            description: "`Issuer`, `ClusterIssuer`, or the kind of an external issuer."
                            type: string
                          name:
                            description: Name of the issuer.
                            type: string
                        required:
                        - name
                        type: object
                      keystores:
                        description: "Adds Java or PKCS #12 key stores to the Secret."
                        properties:
                          jks:
                            description: Adds `keystore.jks`, and `truststore.jks` if the issuer returns its CA.
                            properties:
                              alias:
                                description: Name of the key's entry in the store. Needs cert-manager 1.15.
                                type: string
                              create:
                                description: Whether to write the store.
                                type: boolean
                              password:
                                description: >-
                                  The password in plain text, in place of `passwordSecretRef`. Needs cert-manager
                                  1.17.
                                type: string
                              passwordSecretRef:
                                description: The Secret key that holds the store's password.
                                properties:
                                  key:
                                    description: The key within that Secret.
                                    type: string
                                  name:
                                    description: Name of a Secret in the component's namespace.
                                    type: string
                                required:
                                - name
                                type: object
                            required:
                            - create
                            type: object
                          pkcs12:
                            description: Adds `keystore.p12`, and `truststore.p12` if the issuer returns its CA.
                            properties:
                              create:
                                description: Whether to write the store.
                                type: boolean
                              password:
                                description: >-
                                  The password in plain text, in place of `passwordSecretRef`. Needs cert-manager
                                  1.17.
                                type: string
                              passwordSecretRef:
                                description: The Secret key that holds the store's password.
                                properties:
                                  key:
                                    description: The key within that Secret.
                                    type: string
                                  name:
                                    description: Name of a Secret in the component's namespace.
                                    type: string
                                required:
                                - name
                                type: object
                              profile:
                                description: >-
                                  The set of ciphers that protects the store, such as `Modern2023`. Needs
                                  cert-manager 1.14.
                                type: string
                            required:
                            - create
                            type: object
                        type: object
                      privateKey:
                        description: The kind of key, and when it is replaced.
                        properties:
                          algorithm:
                            description: The key's algorithm. Defaults to `RSA`.
                            enum:
                            - RSA
                            - ECDSA
                            - Ed25519
                            type: string
                          encoding:
                            description: Format of `tls.key`. Defaults to `PKCS1`.
                            enum:
                            - PKCS1
                            - PKCS8
                            type: string
                          rotationPolicy:
                            description: Whether a renewal makes a new key. Defaults to `Always`.
                            enum:
                            - Always
                            - Never
                            type: string
                          size:
                            description: "Size in bits: 2048 to 8192 for RSA; 256, 384 or 521 for ECDSA."
                            format: int64
                            type: integer
                        type: object
                      renewBefore:
                        description: >-
                          How long before expiry to renew, such as `360h`; at least `5m`, and less than
                          `duration`.
                        type: string
                      renewBeforePercentage:
                        description: >-
                          The same as a share of the lifetime that the issuer grants, in place of
                          `renewBefore`. Needs cert-manager 1.16.
                        format: int32
                        maximum: 99
                        minimum: 1
                        type: integer
                      renewal:
                        description: >-
                          At which times of the day or week to renew, and so to restart the pods. Needs
                          cert-manager 1.21.
                        properties:
                          policy:
                            description: >-
                              Only `RenewBefore`, which is the default. A certificate that is never renewed
                              would expire.
                            enum:
                            - RenewBefore
                            type: string
                          windows:
                            description: A renewal that falls due outside these moves to one nearby, which may be later.
                            items:
                              properties:
                                cron:
                                  description: >-
                                    When the window opens, as the five fields of a crontab line, such as `0 3 * *
                                    0`.
                                  type: string
                                timezone:
                                  description: The zone of those times, such as `Europe/Paris`. Defaults to UTC.
                                  type: string
                                windowDuration:
                                  description: How long it stays open, such as `2h`.
                                  type: string
                              required:
                              - cron
                              - windowDuration
                              type: object
                            type: array
                        type: object
                      secretName:
                        description: The Secret that cert-manager writes the certificate and its key to.
                        type: string
                      subject:
                        description: The rest of the subject's name.
                        properties:
                          countries:
                            description: Values of the C attribute.
                            items:
                              type: string
                            type: array
                          localities:
                            description: Values of the L attribute.
                            items:
                              type: string
                            type: array
                          organizationalUnits:
                            description: Values of the OU attribute.
                            items:
                              type: string
                            type: array
                          organizations:
                            description: Values of the O attribute.
                            items:
                              type: string
                            type: array
                          postalCodes:
                            description: Values of the postalCode attribute.
                            items:
                              type: string
                            type: array
                          provinces:
                            description: Values of the ST attribute.
                            items:
                              type: string
                            type: array
                          serialNumber:
                            description: >-
                              The subject's serialNumber attribute, which is not the certificate's serial
                              number.
                            type: string
                          streetAddresses:
                            description: Values of the STREET attribute.
                            items:
                              type: string
                            type: array
                        type: object
                      uris:
                        description: URIs that the certificate is valid for, such as a SPIFFE ID.
                        items:
                          type: string
                        type: array
                      usages:
                        description: What the key may be used for, such as `server auth` and `client auth`.
                        items:
                          enum:
                          - any
                          - cert sign
                          - client auth
                          - code signing
                          - content commitment
                          - crl sign
                          - data encipherment
                          - decipher only
                          - digital signature
                          - email protection
                          - encipher only
                          - ipsec end system
                          - ipsec tunnel
                          - ipsec user
                          - key agreement
                          - key encipherment
                          - microsoft sgc
                          - netscape sgc
                          - ocsp signing
                          - s/mime
                          - server auth
                          - signing
                          - timestamping
                          type: string
                        type: array
                    type: object
                  certificateSecretRef:
                    description: Your own TLS Secret to mount in place of an issued one. It is only ever read.
                    type: string
                  disableTopologyRouting:
                    description: Stops the Service from preferring pods in the client's zone.
                    type: boolean
                  nodePort:
                    description: The main port's number on every node. If unset or 0, Kubernetes picks one.
                    format: int32
                    maximum: 65535
                    minimum: 0
                    type: integer
                  port:
                    description: The Service's main port. Defaults to 8080, with or without TLS.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  portName:
                    description: >-
                      Name of the main port, on the Service and on the container; at most 15
                      characters. Defaults to `<number>-tcp`.
                    type: string
                  ports:
                    description: Further ports of the Service. The NetworkPolicy opens them too.
                    items:
                      properties:
                        appProtocol:
                          type: string
                        name:
                          type: string
                        nodePort:
                          format: int32
                          type: integer
                        port:
                          format: int32
                          type: integer
                        protocol:
                          default: TCP
                          type: string
                        targetPort:
                          x-kubernetes-int-or-string: true
                      required:
                      - port
                      type: object
                    type: array
                  sessionAffinity:
                    description: Keeps each client on one pod.
                    properties:
                      config:
                        description: How long a client stays on its pod.
                        properties:
                          clientIP:
                            properties:
                              timeoutSeconds:
                                format: int32
                                type: integer
                            type: object
                        type: object
                      type:
                        description: "`None` (the default) or `ClientIP`."
                        type: string
                    type: object
                  targetPort:
                    description: The port that the app listens on. Defaults to `port`.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  type:
                    description: "`ClusterIP` (the default), `NodePort` or `LoadBalancer`. With the last two, the NetworkPolicy admits callers from outside the cluster."
                    type: string
                type: object
              serviceAccount:
                description: >-
                  The account that the pods run as. By default one is made with the component's
                  name.
                properties:
                  mountToken:
                    description: Whether the account's token is mounted in the pods. Defaults to true.
                    type: boolean
                  name:
                    description: An existing ServiceAccount to use in place of a generated one.
                    type: string
                  skipPullSecretValidation:
                    description: Deploys even if the pull Secret that the existing account lists is missing.
                    type: boolean
                type: object
              serviceAccountName:
                description: Older form of `serviceAccount.name`. If both are set, that one wins.
                type: string
              sidecarContainers:
                description: >-
                  Containers that run beside the app. They get no certificate mount and no
                  security defaults.
                items:
                  properties:
                    args:
                      items:
                        type: string
                      type: array
                    command:
                      items:
                        type: string
                      type: array
                    env:
                      items:
                        properties:
                          name:
                            type: string
                          value:
                            type: string
                          valueFrom:
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                type: object
                                x-kubernetes-map-type: atomic
                              fieldRef:
                                properties:
                                  apiVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                                required:
                                - fieldPath
                                type: object
                                x-kubernetes-map-type: atomic
                              fileKeyRef:
                                properties:
                                  key:
                                    type: string
                                  optional:
                                    type: boolean
                                  path:
                                    type: string
                                  volumeName:
                                    type: string
                                required:
                                - key
                                - path
                                - volumeName
                                type: object
                                x-kubernetes-map-type: atomic
                              resourceFieldRef:
                                properties:
                                  containerName:
                                    type: string
                                  divisor:
                                    pattern: >-
                                      ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                    x-kubernetes-int-or-string: true
                                  resource:
                                    type: string
                                required:
                                - resource
                                type: object
                                x-kubernetes-map-type: atomic
                              secretKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                        required:
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                    envFrom:
                      items:
                        properties:
                          configMapRef:
                            properties:
                              name:
                                type: string
                              optional:
                                type: boolean
                            type: object
                            x-kubernetes-map-type: atomic
                          prefix:
                            type: string
                          secretRef:
                            properties:
                              name:
                                type: string
                              optional:
                                type: boolean
                            type: object
                            x-kubernetes-map-type: atomic
                        type: object
                      type: array
                    image:
                      type: string
                    imagePullPolicy:
                      type: string
                    lifecycle:
                      properties:
                        postStart:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                path:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                                protocol:
                                  type: string
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            sleep:
                              properties:
                                seconds:
                                  format: int64
                                  type: integer
                              required:
                              - seconds
                              type: object
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                          type: object
                        preStop:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                path:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                                protocol:
                                  type: string
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            sleep:
                              properties:
                                seconds:
                                  format: int64
                                  type: integer
                              required:
                              - seconds
                              type: object
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                          type: object
                        stopSignal:
                          type: string
                      type: object
                    livenessProbe:
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            mode:
                              type: string
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          properties:
                            host:
                              type: string
                            httpHeaders:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            path:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                            protocol:
                              type: string
                            scheme:
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
                          format: int32
                          type: integer
                      type: object
                    name:
                      type: string
                    ports:
                      items:
                        properties:
                          containerPort:
                            format: int32
                            type: integer
                          hostIP:
                            type: string
                          hostPort:
                            format: int32
                            type: integer
                          name:
                            type: string
                          protocol:
                            default: TCP
                            type: string
                        required:
                        - containerPort
                        type: object
                      type: array
                      x-kubernetes-list-map-keys:
                      - containerPort
                      - protocol
                      x-kubernetes-list-type: map
                    readinessProbe:
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            mode:
                              type: string
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          properties:
                            host:
                              type: string
                            httpHeaders:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            path:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                            protocol:
                              type: string
                            scheme:
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
                          format: int32
                          type: integer
                      type: object
                    resizePolicy:
                      items:
                        properties:
                          resourceName:
                            type: string
                          restartPolicy:
                            type: string
                        required:
                        - resourceName
                        - restartPolicy
                        type: object
                      type: array
                    resources:
                      properties:
                        claims:
                          items:
                            properties:
                              name:
                                type: string
                              request:
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        limits:
                          additionalProperties:
                            pattern: >-
                              ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                            x-kubernetes-int-or-string: true
                          type: object
                        requests:
                          additionalProperties:
                            pattern: >-
                              ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                            x-kubernetes-int-or-string: true
                          type: object
                      type: object
                    restartPolicy:
                      type: string
                    restartPolicyRules:
                      items:
                        properties:
                          action:
                            type: string
                          exitCodes:
                            properties:
                              operator:
                                type: string
                              values:
                                items:
                                  format: int32
                                  type: integer
                                type: array
                                x-kubernetes-list-type: set
                            required:
                            - operator
                            type: object
                        required:
                        - action
                        type: object
                      type: array
                    securityContext:
                      properties:
                        allowPrivilegeEscalation:
                          type: boolean
                        appArmorProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        capabilities:
                          properties:
                            add:
                              items:
                                type: string
                              type: array
                            drop:
                              items:
                                type: string
                              type: array
                          type: object
                        privileged:
                          type: boolean
                        procMount:
                          type: string
                        readOnlyRootFilesystem:
                          type: boolean
                        runAsGroup:
                          format: int64
                          type: integer
                        runAsNonRoot:
                          type: boolean
                        runAsUser:
                          format: int64
                          type: integer
                        seLinuxOptions:
                          properties:
                            level:
                              type: string
                            role:
                              type: string
                            type:
                              type: string
                            user:
                              type: string
                          type: object
                        seccompProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        windowsOptions:
                          properties:
                            gmsaCredentialSpec:
                              type: string
                            gmsaCredentialSpecName:
                              type: string
                            hostProcess:
                              type: boolean
                            runAsUserName:
                              type: string
                          type: object
                      type: object
                    startupProbe:
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            mode:
                              type: string
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          properties:
                            host:
                              type: string
                            httpHeaders:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            path:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                            protocol:
                              type: string
                            scheme:
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
                          format: int32
                          type: integer
                      type: object
                    stdin:
                      type: boolean
                    stdinOnce:
                      type: boolean
                    terminationMessagePath:
                      type: string
                    terminationMessagePolicy:
                      type: string
                    tty:
                      type: boolean
                    volumeDevices:
                      items:
                        properties:
                          devicePath:
                            type: string
                          name:
                            type: string
                        required:
                        - devicePath
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-map-keys:
                      - devicePath
                      x-kubernetes-list-type: map
                    volumeMounts:
                      items:
                        properties:
                          bindMountOptions:
                            items:
                              type: string
                            type: array
                          mountPath:
                            type: string
                          mountPropagation:
                            type: string
                          name:
                            type: string
                          readOnly:
                            type: boolean
                          recursiveReadOnly:
                            type: string
                          subPath:
                            type: string
                          subPathExpr:
                            type: string
                        required:
                        - mountPath
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-map-keys:
                      - mountPath
                      x-kubernetes-list-type: map
                    workingDir:
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              statefulSet:
                description: If present, even as `{}`, the app runs as a StatefulSet with a headless Service.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the StatefulSet and its pods.
                    type: object
                  storage:
                    description: >-
                      A persistent volume for each pod. The claim is fixed once the StatefulSet
                      exists, and the volumes outlive the component.
                    properties:
                      className:
                        description: The StorageClass of the volumes. Defaults to the cluster's default class.
                        minLength: 1
                        type: string
                      mountPath:
                        description: Where the `app` container mounts the volume.
                        type: string
                      size:
                        description: >-
                          Size of each volume, such as `10Gi`. Needed unless there is a
                          `volumeClaimTemplate`.
                        pattern: ^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$
                        type: string
                      volumeClaimTemplate:
                        description: A whole PersistentVolumeClaim, used in place of `size` and `className`.
                        properties:
                          apiVersion:
                            type: string
                          kind:
                            type: string
                          metadata:
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                type: object
                              creationTimestamp:
                                format: date-time
                                nullable: true
                                type: string
                              finalizers:
                                items:
                                  type: string
                                type: array
                              labels:
                                additionalProperties:
                                  type: string
                                type: object
                              name:
                                type: string
                              namespace:
                                type: string
                            type: object
                          spec:
                            properties:
                              accessModes:
                                items:
                                  type: string
                                type: array
                              dataSource:
                                properties:
                                  apiGroup:
                                    type: string
                                  kind:
                                    type: string
                                  name:
                                    type: string
                                required:
                                - kind
                                - name
                                type: object
                                x-kubernetes-map-type: atomic
                              dataSourceRef:
                                properties:
                                  apiGroup:
                                    type: string
                                  kind:
                                    type: string
                                  name:
                                    type: string
                                  namespace:
                                    type: string
                                required:
                                - kind
                                - name
                                type: object
                              resources:
                                properties:
                                  limits:
                                    additionalProperties:
                                      pattern: >-
                                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                      x-kubernetes-int-or-string: true
                                    type: object
                                  requests:
                                    additionalProperties:
                                      pattern: >-
                                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                      x-kubernetes-int-or-string: true
                                    type: object
                                type: object
                              selector:
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                      - key
                                      - operator
                                      type: object
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                                x-kubernetes-map-type: atomic
                              storageClassName:
                                type: string
                              volumeAttributesClassName:
                                type: string
                              volumeMode:
                                type: string
                              volumeName:
                                type: string
                            type: object
                          status:
                            properties:
                              accessModes:
                                items:
                                  type: string
                                type: array
                              allocatedResourceStatuses:
                                additionalProperties:
                                  type: string
                                type: object
                              allocatedResources:
                                additionalProperties:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                                type: object
                              capacity:
                                additionalProperties:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                                type: object
                              conditions:
                                items:
                                  properties:
                                    lastProbeTime:
                                      format: date-time
                                      type: string
                                    lastTransitionTime:
                                      format: date-time
                                      type: string
                                    message:
                                      type: string
                                    reason:
                                      type: string
                                    status:
                                      type: string
                                    type:
                                      type: string
                                  required:
                                  - status
                                  - type
                                  type: object
                                type: array
                                x-kubernetes-list-map-keys:
                                - type
                                x-kubernetes-list-type: map
                              currentVolumeAttributesClassName:
                                type: string
                              healthStatus:
                                properties:
                                  healthConditions:
                                    items:
                                      properties:
                                        message:
                                          type: string
                                        reason:
                                          type: string
                                        status:
                                          type: string
                                      required:
                                      - reason
                                      - status
                                      type: object
                                    type: array
                                  lastTransitionTime:
                                    format: date-time
                                    type: string
                                type: object
                              modifyVolumeStatus:
                                properties:
                                  status:
                                    type: string
                                  targetVolumeAttributesClassName:
                                    type: string
                                required:
                                - status
                                type: object
                              phase:
                                type: string
                            type: object
                        type: object
                    type: object
                  updateStrategy:
                    description: How old pods give way to new ones. Defaults to a rolling update.
                    properties:
                      rollingUpdate:
                        properties:
                          maxUnavailable:
                            x-kubernetes-int-or-string: true
                          partition:
                            format: int32
                            type: integer
                        type: object
                      type:
                        type: string
                    type: object
                type: object
              suspend:
                description: >-
                  While true, the operator carries out no edit and repairs no child. It still
                  replaces a certificate that is about to expire or has leaked.
                type: boolean
              terminationGracePeriodSeconds:
                description: >-
                  Seconds that a pod has to stop before it is killed, beside `rollout.drain`.
                  Kubernetes' default is 30.
                format: int64
                minimum: 0
                type: integer
              tolerations:
                description: Node taints that the pods put up with.
                items:
                  properties:
                    effect:
                      type: string
                    key:
                      type: string
                    operator:
                      type: string
                    tolerationSeconds:
                      format: int64
                      type: integer
                    value:
                      type: string
                  type: object
                type: array
              topologySpreadConstraints:
                description: How evenly the pods are spread over the cluster.
                properties:
                  constraints:
                    description: >-
                      Added to the default constraints. One with a default's `topologyKey` replaces
                      it.
                    items:
                      properties:
                        labelSelector:
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        matchLabelKeys:
                          items:
                            type: string
                          type: array
                        maxSkew:
                          format: int32
                          type: integer
                        minDomains:
                          format: int32
                          type: integer
                        nodeAffinityPolicy:
                          type: string
                        nodeTaintsPolicy:
                          type: string
                        topologyKey:
                          type: string
                        whenUnsatisfiable:
                          type: string
                      required:
                      - maxSkew
                      - topologyKey
                      - whenUnsatisfiable
                      type: object
                    type: array
                  disableOperatorDefaults:
                    description: Drops the defaults, which spread the pods over zones and nodes where possible.
                    type: boolean
                type: object
              trust:
                description: How the app finds the roots that it trusts, and which further ones it needs.
                properties:
                  configMaps:
                    description: Further roots to trust, as PEM in ConfigMaps of this namespace.
                    items:
                      properties:
                        callers:
                          description: >-
                            Whether clients under these roots may also call this app. Otherwise they only
                            verify the servers that it calls.
                          type: boolean
                        key:
                          description: >-
                            The key that holds the roots. Defaults to `ca.crt`. For a Secret it may have
                            one `*`, as in `*.crt`.
                          type: string
                        name:
                          description: Name of the ConfigMap or Secret.
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 16
                    type: array
                  mutual:
                    description: >-
                      Makes the app's server demand a certificate from every caller. It needs the
                      runtime `spring-boot`, `quarkus` or `liberty`.
                    type: boolean
                  publicRoots:
                    description: >-
                      Whether the app may call servers under public roots. Defaults to true with a
                      `runtime`, except for `java` beside `connections.from` or `expose`.
                    type: boolean
                  runtime:
                    description: >-
                      Sets the variables by which this runtime finds the roots and, where it can, the
                      app's own certificate.
                    enum:
                    - java
                    - node
                    - go
                    - python
                    - liberty
                    - spring-boot
                    - quarkus
                    type: string
                  secrets:
                    description: >-
                      The same from Secrets, where a database's operator may publish its CA. Only
                      certificates are taken.
                    items:
                      properties:
                        callers:
                          description: >-
                            Whether clients under these roots may also call this app. Otherwise they only
                            verify the servers that it calls.
                          type: boolean
                        key:
                          description: >-
                            The key that holds the roots. Defaults to `ca.crt`. For a Secret it may have
                            one `*`, as in `*.crt`.
                          type: string
                        name:
                          description: Name of the ConfigMap or Secret.
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 16
                    type: array
                type: object
              volumeMounts:
                description: Where the `app` container mounts volumes.
                items:
                  properties:
                    bindMountOptions:
                      items:
                        type: string
                      type: array
                    mountPath:
                      type: string
                    mountPropagation:
                      type: string
                    name:
                      type: string
                    readOnly:
                      type: boolean
                    recursiveReadOnly:
                      type: string
                    subPath:
                      type: string
                    subPathExpr:
                      type: string
                  required:
                  - mountPath
                  - name
                  type: object
                type: array
              volumes:
                description: Volumes of the pod.
                items:
                  properties:
                    awsElasticBlockStore:
                      properties:
                        fsType:
                          type: string
                        partition:
                          format: int32
                          type: integer
                        readOnly:
                          type: boolean
                        volumeID:
                          type: string
                      required:
                      - volumeID
                      type: object
                    azureDisk:
                      properties:
                        cachingMode:
                          type: string
                        diskName:
                          type: string
                        diskURI:
                          type: string
                        fsType:
                          type: string
                        kind:
                          type: string
                        readOnly:
                          type: boolean
                      required:
                      - diskName
                      - diskURI
                      type: object
                    azureFile:
                      properties:
                        readOnly:
                          type: boolean
                        secretName:
                          type: string
                        shareName:
                          type: string
                      required:
                      - secretName
                      - shareName
                      type: object
                    cephfs:
                      properties:
                        monitors:
                          items:
                            type: string
                          type: array
                        path:
                          type: string
                        readOnly:
                          type: boolean
                        secretFile:
                          type: string
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        user:
                          type: string
                      required:
                      - monitors
                      type: object
                    cinder:
                      properties:
                        fsType:
                          type: string
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        volumeID:
                          type: string
                      required:
                      - volumeID
                      type: object
                    configMap:
                      properties:
                        defaultMode:
                          format: int32
                          type: integer
                        defaultUser:
                          format: int64
                          type: integer
                        items:
                          items:
                            properties:
                              key:
                                type: string
                              mode:
                                format: int32
                                type: integer
                              path:
                                type: string
                              user:
                                format: int64
                                type: integer
                            required:
                            - key
                            - path
                            type: object
                          type: array
                        name:
                          type: string
                        optional:
                          type: boolean
                      type: object
                      x-kubernetes-map-type: atomic
                    csi:
                      properties:
                        driver:
                          type: string
                        fsType:
                          type: string
                        nodePublishSecretRef:
                          properties:
                            name:
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        readOnly:
                          type: boolean
                        volumeAttributes:
                          additionalProperties:
                            type: string
                          type: object
                      required:
                      - driver
                      type: object
                    downwardAPI:
                      properties:
                        defaultMode:
                          format: int32
                          type: integer
                        defaultUser:
                          format: int64
                          type: integer
                        items:
                          items:
                            properties:
                              fieldRef:
                                properties:
                                  apiVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                                required:
                                - fieldPath
                                type: object
                                x-kubernetes-map-type: atomic
                              mode:
                                format: int32
                                type: integer
                              path:
                                type: string
                              resourceFieldRef:
                                properties:
                                  containerName:
                                    type: string
                                  divisor:
                                    pattern: >-
                                      ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                    x-kubernetes-int-or-string: true
                                  resource:
                                    type: string
                                required:
                                - resource
                                type: object
                                x-kubernetes-map-type: atomic
                              user:
                                format: int64
                                type: integer
                            required:
                            - path
                            type: object
                          type: array
                      type: object
                    emptyDir:
                      properties:
                        medium:
                          type: string
                        mode:
                          format: int32
                          type: integer
                        sizeLimit:
                          pattern: >-
                            ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                          x-kubernetes-int-or-string: true
                      type: object
                    ephemeral:
                      properties:
                        volumeClaimTemplate:
                          properties:
                            metadata:
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  type: object
                                creationTimestamp:
                                  format: date-time
                                  nullable: true
                                  type: string
                                finalizers:
                                  items:
                                    type: string
                                  type: array
                                labels:
                                  additionalProperties:
                                    type: string
                                  type: object
                                name:
                                  type: string
                                namespace:
                                  type: string
                              type: object
                            spec:
                              properties:
                                accessModes:
                                  items:
                                    type: string
                                  type: array
                                dataSource:
                                  properties:
                                    apiGroup:
                                      type: string
                                    kind:
                                      type: string
                                    name:
                                      type: string
                                  required:
                                  - kind
                                  - name
                                  type: object
                                  x-kubernetes-map-type: atomic
                                dataSourceRef:
                                  properties:
                                    apiGroup:
                                      type: string
                                    kind:
                                      type: string
                                    name:
                                      type: string
                                    namespace:
                                      type: string
                                  required:
                                  - kind
                                  - name
                                  type: object
                                resources:
                                  properties:
                                    limits:
                                      additionalProperties:
                                        pattern: >-
                                          ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                        x-kubernetes-int-or-string: true
                                      type: object
                                    requests:
                                      additionalProperties:
                                        pattern: >-
                                          ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                        x-kubernetes-int-or-string: true
                                      type: object
                                  type: object
                                selector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                storageClassName:
                                  type: string
                                volumeAttributesClassName:
                                  type: string
                                volumeMode:
                                  type: string
                                volumeName:
                                  type: string
                              type: object
                          required:
                          - spec
                          type: object
                      type: object
                    fc:
                      properties:
                        fsType:
                          type: string
                        lun:
                          format: int32
                          type: integer
                        readOnly:
                          type: boolean
                        targetWWNs:
                          items:
                            type: string
                          type: array
                        wwids:
                          items:
                            type: string
                          type: array
                      type: object
                    flexVolume:
                      properties:
                        driver:
                          type: string
                        fsType:
                          type: string
                        options:
                          additionalProperties:
                            type: string
                          type: object
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                      required:
                      - driver
                      type: object
                    flocker:
                      properties:
                        datasetName:
                          type: string
                        datasetUUID:
                          type: string
                      type: object
                    gcePersistentDisk:
                      properties:
                        fsType:
                          type: string
                        partition:
                          format: int32
                          type: integer
                        pdName:
                          type: string
                        readOnly:
                          type: boolean
                      required:
                      - pdName
                      type: object
                    gitRepo:
                      properties:
                        directory:
                          type: string
                        repository:
                          type: string
                        revision:
                          type: string
                      required:
                      - repository
                      type: object
                    glusterfs:
                      properties:
                        endpoints:
                          type: string
                        path:
                          type: string
                        readOnly:
                          type: boolean
                      required:
                      - endpoints
                      - path
                      type: object
                    hostPath:
                      properties:
                        path:
                          type: string
                        type:
                          type: string
                      required:
                      - path
                      type: object
                    image:
                      properties:
                        pullPolicy:
                          type: string
                        reference:
                          type: string
                      type: object
                    iscsi:
                      properties:
                        chapAuthDiscovery:
                          type: boolean
                        chapAuthSession:
                          type: boolean
                        fsType:
                          type: string
                        initiatorName:
                          type: string
                        iqn:
                          type: string
                        iscsiInterface:
                          type: string
                        lun:
                          format: int32
                          type: integer
                        portals:
                          items:
                            type: string
                          type: array
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        targetPortal:
                          type: string
                      required:
                      - iqn
                      - lun
                      - targetPortal
                      type: object
                    name:
                      type: string
                    nfs:
                      properties:
                        path:
                          type: string
                        readOnly:
                          type: boolean
                        server:
                          type: string
                      required:
                      - path
                      - server
                      type: object
                    persistentVolumeClaim:
                      properties:
                        claimName:
                          type: string
                        readOnly:
                          type: boolean
                      required:
                      - claimName
                      type: object
                    photonPersistentDisk:
                      properties:
                        fsType:
                          type: string
                        pdID:
                          type: string
                      required:
                      - pdID
                      type: object
                    portworxVolume:
                      properties:
                        fsType:
                          type: string
                        readOnly:
                          type: boolean
                        volumeID:
                          type: string
                      required:
                      - volumeID
                      type: object
                    projected:
                      properties:
                        defaultMode:
                          format: int32
                          type: integer
                        defaultUser:
                          format: int64
                          type: integer
                        sources:
                          items:
                            properties:
                              clusterTrustBundle:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                  path:
                                    type: string
                                  signerName:
                                    type: string
                                  user:
                                    format: int64
                                    type: integer
                                required:
                                - path
                                type: object
                              configMap:
                                properties:
                                  items:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        mode:
                                          format: int32
                                          type: integer
                                        path:
                                          type: string
                                        user:
                                          format: int64
                                          type: integer
                                      required:
                                      - key
                                      - path
                                      type: object
                                    type: array
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                type: object
                                x-kubernetes-map-type: atomic
                              downwardAPI:
                                properties:
                                  items:
                                    items:
                                      properties:
                                        fieldRef:
                                          properties:
                                            apiVersion:
                                              type: string
                                            fieldPath:
                                              type: string
                                          required:
                                          - fieldPath
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        mode:
                                          format: int32
                                          type: integer
                                        path:
                                          type: string
                                        resourceFieldRef:
                                          properties:
                                            containerName:
                                              type: string
                                            divisor:
                                              pattern: >-
                                                ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                              x-kubernetes-int-or-string: true
                                            resource:
                                              type: string
                                          required:
                                          - resource
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        user:
                                          format: int64
                                          type: integer
                                      required:
                                      - path
                                      type: object
                                    type: array
                                type: object
                              podCertificate:
                                properties:
                                  certificateChainPath:
                                    type: string
                                  credentialBundlePath:
                                    type: string
                                  keyPath:
                                    type: string
                                  keyType:
                                    type: string
                                  maxExpirationSeconds:
                                    format: int32
                                    type: integer
                                  signerName:
                                    type: string
                                  user:
                                    format: int64
                                    type: integer
                                  userAnnotations:
                                    additionalProperties:
                                      type: string
                                    type: object
                                required:
                                - keyType
                                - signerName
                                type: object
                              secret:
                                properties:
                                  items:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        mode:
                                          format: int32
                                          type: integer
                                        path:
                                          type: string
                                        user:
                                          format: int64
                                          type: integer
                                      required:
                                      - key
                                      - path
                                      type: object
                                    type: array
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                type: object
                                x-kubernetes-map-type: atomic
                              serviceAccountToken:
                                properties:
                                  audience:
                                    type: string
                                  expirationSeconds:
                                    format: int64
                                    type: integer
                                  path:
                                    type: string
                                  user:
                                    format: int64
                                    type: integer
                                required:
                                - path
                                type: object
                            type: object
                          type: array
                      type: object
                    quobyte:
                      properties:
                        group:
                          type: string
                        readOnly:
                          type: boolean
                        registry:
                          type: string
                        tenant:
                          type: string
                        user:
                          type: string
                        volume:
                          type: string
                      required:
                      - registry
                      - volume
                      type: object
                    rbd:
                      properties:
                        fsType:
                          type: string
                        image:
                          type: string
                        keyring:
                          type: string
                        monitors:
                          items:
                            type: string
                          type: array
                        pool:
                          type: string
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        user:
                          type: string
                      required:
                      - image
                      - monitors
                      type: object
                    scaleIO:
                      properties:
                        fsType:
                          type: string
                        gateway:
                          type: string
                        protectionDomain:
                          type: string
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        sslEnabled:
                          type: boolean
                        storageMode:
                          type: string
                        storagePool:
                          type: string
                        system:
                          type: string
                        volumeName:
                          type: string
                      required:
                      - gateway
                      - secretRef
                      - system
                      type: object
                    secret:
                      properties:
                        defaultMode:
                          format: int32
                          type: integer
                        defaultUser:
                          format: int64
                          type: integer
                        items:
                          items:
                            properties:
                              key:
                                type: string
                              mode:
                                format: int32
                                type: integer
                              path:
                                type: string
                              user:
                                format: int64
                                type: integer
                            required:
                            - key
                            - path
                            type: object
                          type: array
                        optional:
                          type: boolean
                        secretName:
                          type: string
                      type: object
                    storageos:
                      properties:
                        fsType:
                          type: string
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        volumeName:
                          type: string
                        volumeNamespace:
                          type: string
                      type: object
                    vsphereVolume:
                      properties:
                        fsType:
                          type: string
                        storagePolicyID:
                          type: string
                        storagePolicyName:
                          type: string
                        volumePath:
                          type: string
                      required:
                      - volumePath
                      type: object
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            required:
            - applicationImage
            type: object
          status:
            default:
              observedGeneration: -1
            description: What the operator last saw and did.
            properties:
              binding:
                description: The Secret that publishes a bindable app's address.
                properties:
                  name:
                    type: string
                type: object
                x-kubernetes-map-type: atomic
              certificate:
                description: The certificate that the pods are given.
                properties:
                  apiVersion:
                    description: The cert-manager API version that it is written in.
                    type: string
                  issuer:
                    description: The issuer that signs it.
                    type: string
                  name:
                    description: Name of the Certificate, if there is one.
                    type: string
                  notAfter:
                    description: When the first certificate of the chain expires.
                    format: date-time
                    type: string
                  podsNotAfter:
                    description: >-
                      When an older certificate expires that some pods still serve. It is absent once
                      they have been replaced.
                    format: date-time
                    type: string
                  root:
                    description: The ID of the root above the certificate that new pods get.
                    type: string
                  secretName:
                    description: The Secret that the pods mount. A member's pods mount a copy of it.
                    type: string
                type: object
              conditions:
                description: "`Ready` is true once this generation has rolled out. `Reconciled` and `ResourcesReady` say which half is missing. `Stalled` is present when only a person can help, and `Warning` when something deserves a look."
                items:
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    lastUpdateTime:
                      description: When the condition was last written.
                      format: date-time
                      type: string
                    message:
                      description: The cause, and what to do about it.
                      type: string
                    observedGeneration:
                      description: The generation that the condition describes.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as one word for programs to match.
                      type: string
                    status:
                      description: "`True`, `False` or `Unknown`."
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  type: object
                type: array
              connections:
                description: >-
                  The state of each entry in `spec.connections`, and of each caller that a
                  namespace's entry admits.
                items:
                  properties:
                    direction:
                      description: "`to` for a callee, and `from` for a caller."
                      type: string
                    message:
                      description: >-
                        Why it is not live, and what to do about it. For a live one, why mutual TLS
                        would fail.
                      type: string
                    name:
                      description: The peer's name. It is absent for an entry that admits a whole namespace.
                      type: string
                    namespace:
                      description: The peer's namespace.
                      type: string
                    state:
                      description: "`Live` once both sides agree. Until then a callee is `AwaitingConsent`, `AwaitingRoot` or `AwaitingTrust`, and a caller is `Allowed` or `AwaitingTrust`. A callee that was live and has gone is `Lost`, and one whose new address the pod template lacks is `Moved`. A peer in a namespace that the operator does not watch, or cannot list, is `Unwatched`. `Unverifiable` means that one side would refuse the other's certificate."
                      type: string
                    url:
                      description: The callee's address, which the operator puts in the pod template.
                      type: string
                  type: object
                type: array
              endpoints:
                description: Addresses at which an exposed app is reached.
                items:
                  properties:
                    name:
                      description: Name of the endpoint.
                      type: string
                    scope:
                      description: "`External` or `Internal`."
                      type: string
                    type:
                      description: What answers there.
                      type: string
                    uri:
                      description: The address.
                      type: string
                  type: object
                type: array
              imageReference:
                description: The image in use, after any image stream lookup.
                type: string
              lastRun:
                description: The latest run that a CronJob's schedule has started.
                properties:
                  job:
                    description: Name of its Job.
                    type: string
                  message:
                    description: Why it failed.
                    type: string
                  result:
                    description: "`Running`, `Succeeded` or `Failed`."
                    type: string
                  scheduleTime:
                    description: When it was due.
                    format: date-time
                    type: string
                type: object
              observedGeneration:
                description: The generation that the conditions describe, or -1 until an operator has looked.
                format: int64
                type: integer
              reconcileInterval:
                description: Seconds until the next retry, where the operator is set to show it.
                format: int32
                type: integer
              references:
                additionalProperties:
                  type: string
                description: Names that the operator remembers between passes, such as `svcCertSecretName`.
                type: object
              replicas:
                description: Number of pods that the workload has.
                format: int32
                type: integer
              rotation:
                description: Present while a root that this member follows is being replaced or dropped.
                properties:
                  authorities:
                    description: What is known of the first ten roots in `roots` and `retiring`.
                    items:
                      properties:
                        id:
                          description: The root's ID.
                          type: string
                        issuer:
                          description: >-
                            The issuer that signs or signed under it. Absent for a root that only a peer
                            uses.
                          type: string
                        subject:
                          description: The name in its certificate.
                          type: string
                      type: object
                    type: array
                  certificates:
                    description: >-
                      Certificates that are no component's, and that keep a root from going. At most
                      five are named.
                    items:
                      properties:
                        name:
                          description: As `namespace/name`.
                          type: string
                        renewalTime:
                          description: >-
                            When cert-manager will renew it. Absent if it will not leave the old root by
                            itself.
                          format: date-time
                          type: string
                      type: object
                    type: array
                  jobs:
                    description: >-
                      This member's Jobs that began before its latest roots or certificate, and hold
                      the phase up.
                    items:
                      type: string
                    type: array
                  message:
                    description: What it waits for.
                    type: string
                  phase:
                    description: "`Trust` while stores gain the new root, `Use` while certificates move to it, and `Retire` while stores drop the old one."
                    type: string
                  retiring:
                    description: IDs of the roots that will go.
                    items:
                      type: string
                    type: array
                  roots:
                    description: IDs of the roots that this member's issuer signs under now.
                    items:
                      type: string
                    type: array
                  since:
                    description: When this member entered the phase.
                    format: date-time
                    type: string
                  waitingFor:
                    description: >-
                      Components that hold the phase up, as `namespace/name`. Of many that share an
                      issuer, one is named.
                    items:
                      type: string
                    type: array
                type: object
              selector:
                description: Label selector of those pods, for autoscalers.
                type: string
              versions:
                description: Versions of what acted on this component.
                properties:
                  reconciled:
                    description: Version of the operator that made the last complete pass.
                    type: string
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.applicationImage
      name: Image
      type: string
    - jsonPath: .spec.expose
      name: Exposed
      type: boolean
    - jsonPath: .status.conditions[?(@.type=='Reconciled')].status
      name: Reconciled
      type: string
    - jsonPath: .status.conditions[?(@.type=='Reconciled')].reason
      name: ReconciledReason
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Reconciled')].message
      name: ReconciledMessage
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='ResourcesReady')].status
      name: ResourcesReady
      type: string
    - jsonPath: .status.conditions[?(@.type=='ResourcesReady')].reason
      name: ResourcesReadyReason
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='ResourcesReady')].message
      name: ResourcesReadyMessage
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: ReadyReason
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].message
      name: ReadyMessage
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Warning')].status
      name: Warning
      type: string
    - jsonPath: .status.conditions[?(@.type=='Warning')].reason
      name: WarningReason
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Warning')].message
      name: WarningMessage
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.reason!='ApplicationNotReconciled')].reason
      name: Reason
      type: string
    - jsonPath: .status.certificate.notAfter
      name: Expires
      type: string
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: >-
          An app to run from a container image. The operator gives it a certificate, a
          workload, a Service and whatever else the spec asks for.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: "The app to run. The operator never writes to it: defaults are applied in memory."
            properties:
              affinity:
                description: Where the pods are scheduled. By default they prefer different zones and nodes.
                properties:
                  architecture:
                    description: Processor architectures that the image runs on, most preferred first.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: set
                  nodeAffinity:
                    description: Rules about the nodes that the pods run on.
                    properties:
                      preferredDuringSchedulingIgnoredDuringExecution:
                        items:
                          properties:
                            preference:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchFields:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                              type: object
                              x-kubernetes-map-type: atomic
                            weight:
                              format: int32
                              type: integer
                          required:
                          - preference
                          - weight
                          type: object
                        type: array
                      requiredDuringSchedulingIgnoredDuringExecution:
                        properties:
                          nodeSelectorTerms:
                            items:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchFields:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                              type: object
                              x-kubernetes-map-type: atomic
                            type: array
                        required:
                        - nodeSelectorTerms
                        type: object
                        x-kubernetes-map-type: atomic
                    type: object
                  nodeAffinityLabels:
                    additionalProperties:
                      type: string
                    description: Node labels to require, each with a comma-separated list of accepted values.
                    type: object
                  podAffinity:
                    description: Rules that draw the pods towards other pods.
                    properties:
                      preferredDuringSchedulingIgnoredDuringExecution:
                        items:
                          properties:
                            podAffinityTerm:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            weight:
                              format: int32
                              type: integer
                          required:
                          - podAffinityTerm
                          - weight
                          type: object
                        type: array
                      requiredDuringSchedulingIgnoredDuringExecution:
                        items:
                          properties:
                            labelSelector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                              x-kubernetes-map-type: atomic
                            matchLabelKeys:
                              items:
                                type: string
                              type: array
                            mismatchLabelKeys:
                              items:
                                type: string
                              type: array
                            namespaceSelector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                              x-kubernetes-map-type: atomic
                            namespaces:
                              items:
                                type: string
                              type: array
                            topologyKey:
                              type: string
                          required:
                          - topologyKey
                          type: object
                        type: array
                    type: object
                  podAntiAffinity:
                    description: Rules that keep the pods away from other pods.
                    properties:
                      preferredDuringSchedulingIgnoredDuringExecution:
                        items:
                          properties:
                            podAffinityTerm:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            weight:
                              format: int32
                              type: integer
                          required:
                          - podAffinityTerm
                          - weight
                          type: object
                        type: array
                      requiredDuringSchedulingIgnoredDuringExecution:
                        items:
                          properties:
                            labelSelector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                              x-kubernetes-map-type: atomic
                            matchLabelKeys:
                              items:
                                type: string
                              type: array
                            mismatchLabelKeys:
                              items:
                                type: string
                              type: array
                            namespaceSelector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                              x-kubernetes-map-type: atomic
                            namespaces:
                              items:
                                type: string
                              type: array
                            topologyKey:
                              type: string
                          required:
                          - topologyKey
                          type: object
                        type: array
                    type: object
                type: object
              applicationImage:
                description: >-
                  Image of the `app` container. On OpenShift it may also name an image stream
                  tag, as `[namespace/]name[:tag]`.
                type: string
              applicationName:
                description: >-
                  The application that this component belongs to, set as the
                  `app.kubernetes.io/part-of` label. Defaults to the component's own label of that name, then to its
                  name.
                type: string
              applicationVersion:
                description: Value of the `app.kubernetes.io/version` label.
                type: string
              args:
                description: Replaces the arguments that the image gives its entrypoint.
                items:
                  type: string
                type: array
              autoscaling:
                description: Scales the workload with a HorizontalPodAutoscaler.
                properties:
                  behavior:
                    description: How fast to scale up and down.
                    properties:
                      scaleDown:
                        properties:
                          policies:
                            items:
                              properties:
                                periodSeconds:
                                  format: int32
                                  type: integer
                                type:
                                  type: string
                                value:
                                  format: int32
                                  type: integer
                              required:
                              - periodSeconds
                              - type
                              - value
                              type: object
                            type: array
                          selectPolicy:
                            type: string
                          stabilizationWindowSeconds:
                            format: int32
                            type: integer
                          tolerance:
                            pattern: >-
                              ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                            x-kubernetes-int-or-string: true
                        type: object
                      scaleUp:
                        properties:
                          policies:
                            items:
                              properties:
                                periodSeconds:
                                  format: int32
                                  type: integer
                                type:
                                  type: string
                                value:
                                  format: int32
                                  type: integer
                              required:
                              - periodSeconds
                              - type
                              - value
                              type: object
                            type: array
                          selectPolicy:
                            type: string
                          stabilizationWindowSeconds:
                            format: int32
                            type: integer
                          tolerance:
                            pattern: >-
                              ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                            x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  maxReplicas:
                    description: The most pods to run. Needed.
                    format: int32
                    minimum: 1
                    type: integer
                  metrics:
                    description: Further metrics to scale on, after CPU and memory.
                    items:
                      properties:
                        containerResource:
                          properties:
                            container:
                              type: string
                            name:
                              type: string
                            target:
                              properties:
                                averageUtilization:
                                  format: int32
                                  type: integer
                                averageValue:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                                type:
                                  type: string
                                value:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                              required:
                              - type
                              type: object
                          required:
                          - container
                          - name
                          - target
                          type: object
                        external:
                          properties:
                            metric:
                              properties:
                                name:
                                  type: string
                                selector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                              required:
                              - name
                              type: object
                            target:
                              properties:
                                averageUtilization:
                                  format: int32
                                  type: integer
                                averageValue:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                                type:
                                  type: string
                                value:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                              required:
                              - type
                              type: object
                          required:
                          - metric
                          - target
                          type: object
                        object:
                          properties:
                            describedObject:
                              properties:
                                apiVersion:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            metric:
                              properties:
                                name:
                                  type: string
                                selector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                              required:
                              - name
                              type: object
                            target:
                              properties:
                                averageUtilization:
                                  format: int32
                                  type: integer
                                averageValue:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                                type:
                                  type: string
                                value:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                              required:
                              - type
                              type: object
                          required:
                          - describedObject
                          - metric
                          - target
                          type: object
                        pods:
                          properties:
                            metric:
                              properties:
                                name:
                                  type: string
                                selector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                              required:
                              - name
                              type: object
                            target:
                              properties:
                                averageUtilization:
                                  format: int32
                                  type: integer
                                averageValue:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                                type:
                                  type: string
                                value:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                              required:
                              - type
                              type: object
                          required:
                          - metric
                          - target
                          type: object
                        resource:
                          properties:
                            name:
                              type: string
                            target:
                              properties:
                                averageUtilization:
                                  format: int32
                                  type: integer
                                averageValue:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                                type:
                                  type: string
                                value:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                              required:
                              - type
                              type: object
                          required:
                          - name
                          - target
                          type: object
                        type:
                          type: string
                      required:
                      - type
                      type: object
                    type: array
                  minReplicas:
                    description: The fewest pods to run. Defaults to 1.
                    format: int32
                    type: integer
                  targetCPUUtilizationPercentage:
                    description: Average CPU use to aim for, as a percentage of the request.
                    format: int32
                    type: integer
                  targetMemoryUtilizationPercentage:
                    description: Average memory use to aim for, as a percentage of the request.
                    format: int32
                    type: integer
                type: object
              command:
                description: Replaces the image's entrypoint. No shell is involved.
                items:
                  type: string
                type: array
              connections:
                description: "Whom the app calls and who may call it. With this block or `trust`, even as `{}`, the component is a member: its pods get the roots that they need at `$TRUST_DIR` (`/etc/x509/trust`), and keep working through a change of CA."
                properties:
                  from:
                    description: >-
                      Who may call this app. The NetworkPolicy admits them beside those that it
                      admits anyway.
                    items:
                      properties:
                        name:
                          description: Name of the component. If absent, every pod in `namespace` may call.
                          type: string
                        namespace:
                          description: Its namespace. Defaults to this component's.
                          type: string
                      type: object
                    maxItems: 100
                    type: array
                  to:
                    description: The components that this app calls. Each must name this one in its own `from`.
                    items:
                      properties:
                        env:
                          description: >-
                            The variable that gets its address. Defaults to its name in capitals, with `_`
                            for `-`, and then `_URL`.
                          type: string
                        name:
                          description: Name of the component.
                          type: string
                        namespace:
                          description: Its namespace. Defaults to this component's.
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 100
                    type: array
                type: object
              createKnativeService:
                description: Runs the app as a Knative Service, in place of a workload and a Service.
                type: boolean
              cronJob:
                description: >-
                  If present, the app runs on a schedule, as a CronJob. It may call others, and
                  has no Service.
                properties:
                  activeDeadlineSeconds:
                    description: How long a run may last, with its retries, before it is stopped.
                    format: int64
                    minimum: 1
                    type: integer
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the CronJob and its pods.
                    type: object
                  backoffLimit:
                    description: How often a run gets a new pod after one has failed. Kubernetes' default is 6.
                    format: int32
                    minimum: 0
                    type: integer
                  concurrencyPolicy:
                    description: "What happens if the last run has not ended: `Allow` (the default) starts another beside it, `Forbid` holds the new one back, and `Replace` stops the old one."
                    type: string
                  failedJobsHistoryLimit:
                    description: How many Jobs that failed are kept. Kubernetes' default is 1.
                    format: int32
                    minimum: 0
                    type: integer
                  schedule:
                    description: >-
                      When to run, as five cron fields such as `0 3 * * *`, or a word such as
                      `@hourly`.
                    type: string
                  startingDeadlineSeconds:
                    description: How late a run may start before it is skipped.
                    format: int64
                    minimum: 0
                    type: integer
                  successfulJobsHistoryLimit:
                    description: >-
                      How many Jobs that succeeded are kept, with their logs. Kubernetes' default is
                      3.
                    format: int32
                    minimum: 0
                    type: integer
                  suspend:
                    description: Starts no further runs. Unlike with `spec.suspend`, edits and renewals go on.
                    type: boolean
                  timeZone:
                    description: >-
                      The zone in which to read the schedule, such as `Europe/Lisbon`. Defaults to
                      that of kube-controller-manager.
                    type: string
                required:
                - schedule
                type: object
              deployment:
                description: Settings of the Deployment. Not used when `statefulSet` is present.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the Deployment and its pods.
                    type: object
                  updateStrategy:
                    description: How old pods give way to new ones. Defaults to a rolling update.
                    properties:
                      rollingUpdate:
                        properties:
                          maxSurge:
                            x-kubernetes-int-or-string: true
                          maxUnavailable:
                            x-kubernetes-int-or-string: true
                        type: object
                      type:
                        type: string
                    type: object
                type: object
              disableServiceLinks:
                description: Stops Kubernetes from setting variables for every Service in the namespace.
                type: boolean
              disruptionBudget:
                description: Limits voluntary evictions with a PodDisruptionBudget.
                properties:
                  maxUnavailable:
                    description: "Pods that may be down after an eviction: a number or a percentage."
                    x-kubernetes-int-or-string: true
                  minAvailable:
                    description: "Pods that an eviction must leave running: a number or a percentage."
                    x-kubernetes-int-or-string: true
                type: object
                x-kubernetes-validations:
                - message: set minAvailable or maxUnavailable, not both
                  rule: "!(has(self.minAvailable) && has(self.maxUnavailable))"
              dns:
                description: Name resolution inside the pods.
                properties:
                  config:
                    description: Name servers, search domains and resolver options to add.
                    properties:
                      nameservers:
                        items:
                          type: string
                        type: array
                      options:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          type: object
                        type: array
                      searches:
                        items:
                          type: string
                        type: array
                    type: object
                  policy:
                    description: "`ClusterFirst` (the default), `ClusterFirstWithHostNet`, `Default` or `None`."
                    type: string
                type: object
              env:
                description: Environment variables of the `app` container.
                items:
                  properties:
                    name:
                      type: string
                    value:
                      type: string
                    valueFrom:
                      properties:
                        configMapKeyRef:
                          properties:
                            key:
                              type: string
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - key
                          type: object
                          x-kubernetes-map-type: atomic
                        fieldRef:
                          properties:
                            apiVersion:
                              type: string
                            fieldPath:
                              type: string
                          required:
                          - fieldPath
                          type: object
                          x-kubernetes-map-type: atomic
                        fileKeyRef:
                          properties:
                            key:
                              type: string
                            optional:
                              type: boolean
                            path:
                              type: string
                            volumeName:
                              type: string
                          required:
                          - key
                          - path
                          - volumeName
                          type: object
                          x-kubernetes-map-type: atomic
                        resourceFieldRef:
                          properties:
                            containerName:
                              type: string
                            divisor:
                              pattern: >-
                                ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                              x-kubernetes-int-or-string: true
                            resource:
                              type: string
                          required:
                          - resource
                          type: object
                          x-kubernetes-map-type: atomic
                        secretKeyRef:
                          properties:
                            key:
                              type: string
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - key
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              envFrom:
                description: ConfigMaps and Secrets whose keys all become variables of the `app` container.
                items:
                  properties:
                    configMapRef:
                      properties:
                        name:
                          type: string
                        optional:
                          type: boolean
                      type: object
                      x-kubernetes-map-type: atomic
                    prefix:
                      type: string
                    secretRef:
                      properties:
                        name:
                          type: string
                        optional:
                          type: boolean
                      type: object
                      x-kubernetes-map-type: atomic
                  type: object
                type: array
              expose:
                description: Makes the app reachable from outside the cluster, as `route` describes.
                type: boolean
              hostAliases:
                description: Extra lines for the pods' `/etc/hosts`.
                items:
                  properties:
                    hostnames:
                      items:
                        type: string
                      type: array
                    ip:
                      type: string
                  required:
                  - ip
                  type: object
                type: array
              initContainers:
                description: >-
                  Containers that run before the app. They get no certificate mount and no
                  security defaults.
                items:
                  properties:
                    args:
                      items:
                        type: string
                      type: array
                    command:
                      items:
                        type: string
                      type: array
                    env:
                      items:
                        properties:
                          name:
                            type: string
                          value:
                            type: string
                          valueFrom:
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                type: object
                                x-kubernetes-map-type: atomic
                              fieldRef:
                                properties:
                                  apiVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                                required:
                                - fieldPath
                                type: object
                                x-kubernetes-map-type: atomic
                              fileKeyRef:
                                properties:
                                  key:
                                    type: string
                                  optional:
                                    type: boolean
                                  path:
                                    type: string
                                  volumeName:
                                    type: string
                                required:
                                - key
                                - path
                                - volumeName
                                type: object
                                x-kubernetes-map-type: atomic
                              resourceFieldRef:
                                properties:
                                  containerName:
                                    type: string
                                  divisor:
                                    pattern: >-
                                      ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                    x-kubernetes-int-or-string: true
                                  resource:
                                    type: string
                                required:
                                - resource
                                type: object
                                x-kubernetes-map-type: atomic
                              secretKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                        required:
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                    envFrom:
                      items:
                        properties:
                          configMapRef:
                            properties:
                              name:
                                type: string
                              optional:
                                type: boolean
                            type: object
                            x-kubernetes-map-type: atomic
                          prefix:
                            type: string
                          secretRef:
                            properties:
                              name:
                                type: string
                              optional:
                                type: boolean
                            type: object
                            x-kubernetes-map-type: atomic
                        type: object
                      type: array
                    image:
                      type: string
                    imagePullPolicy:
                      type: string
                    lifecycle:
                      properties:
                        postStart:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                path:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                                protocol:
                                  type: string
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            sleep:
                              properties:
                                seconds:
                                  format: int64
                                  type: integer
                              required:
                              - seconds
                              type: object
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                          type: object
                        preStop:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                path:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                                protocol:
                                  type: string
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            sleep:
                              properties:
                                seconds:
                                  format: int64
                                  type: integer
                              required:
                              - seconds
                              type: object
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                          type: object
                        stopSignal:
                          type: string
                      type: object
                    livenessProbe:
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            mode:
                              type: string
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          properties:
                            host:
                              type: string
                            httpHeaders:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            path:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                            protocol:
                              type: string
                            scheme:
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
                          format: int32
                          type: integer
                      type: object
                    name:
                      type: string
                    ports:
                      items:
                        properties:
                          containerPort:
                            format: int32
                            type: integer
                          hostIP:
                            type: string
                          hostPort:
                            format: int32
                            type: integer
                          name:
                            type: string
                          protocol:
                            default: TCP
                            type: string
                        required:
                        - containerPort
                        type: object
                      type: array
                      x-kubernetes-list-map-keys:
                      - containerPort
                      - protocol
                      x-kubernetes-list-type: map
                    readinessProbe:
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            mode:
                              type: string
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          properties:
                            host:
                              type: string
                            httpHeaders:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            path:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                            protocol:
                              type: string
                            scheme:
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
                          format: int32
                          type: integer
                      type: object
                    resizePolicy:
                      items:
                        properties:
                          resourceName:
                            type: string
                          restartPolicy:
                            type: string
                        required:
                        - resourceName
                        - restartPolicy
                        type: object
                      type: array
                    resources:
                      properties:
                        claims:
                          items:
                            properties:
                              name:
                                type: string
                              request:
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        limits:
                          additionalProperties:
                            pattern: >-
                              ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                            x-kubernetes-int-or-string: true
                          type: object
                        requests:
                          additionalProperties:
                            pattern: >-
                              ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                            x-kubernetes-int-or-string: true
                          type: object
                      type: object
                    restartPolicy:
                      type: string
                    restartPolicyRules:
                      items:
                        properties:
                          action:
                            type: string
                          exitCodes:
                            properties:
                              operator:
                                type: string
                              values:
                                items:
                                  format: int32
                                  type: integer
                                type: array
                                x-kubernetes-list-type: set
                            required:
                            - operator
                            type: object
                        required:
                        - action
                        type: object
                      type: array
                    securityContext:
                      properties:
                        allowPrivilegeEscalation:
                          type: boolean
                        appArmorProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        capabilities:
                          properties:
                            add:
                              items:
                                type: string
                              type: array
                            drop:
                              items:
                                type: string
                              type: array
                          type: object
                        privileged:
                          type: boolean
                        procMount:
                          type: string
                        readOnlyRootFilesystem:
                          type: boolean
                        runAsGroup:
                          format: int64
                          type: integer
                        runAsNonRoot:
                          type: boolean
                        runAsUser:
                          format: int64
                          type: integer
                        seLinuxOptions:
                          properties:
                            level:
                              type: string
                            role:
                              type: string
                            type:
                              type: string
                            user:
                              type: string
                          type: object
                        seccompProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        windowsOptions:
                          properties:
                            gmsaCredentialSpec:
                              type: string
                            gmsaCredentialSpecName:
                              type: string
                            hostProcess:
                              type: boolean
                            runAsUserName:
                              type: string
                          type: object
                      type: object
                    startupProbe:
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            mode:
                              type: string
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          properties:
                            host:
                              type: string
                            httpHeaders:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            path:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                            protocol:
                              type: string
                            scheme:
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
                          format: int32
                          type: integer
                      type: object
                    stdin:
                      type: boolean
                    stdinOnce:
                      type: boolean
                    terminationMessagePath:
                      type: string
                    terminationMessagePolicy:
                      type: string
                    tty:
                      type: boolean
                    volumeDevices:
                      items:
                        properties:
                          devicePath:
                            type: string
                          name:
                            type: string
                        required:
                        - devicePath
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-map-keys:
                      - devicePath
                      x-kubernetes-list-type: map
                    volumeMounts:
                      items:
                        properties:
                          bindMountOptions:
                            items:
                              type: string
                            type: array
                          mountPath:
                            type: string
                          mountPropagation:
                            type: string
                          name:
                            type: string
                          readOnly:
                            type: boolean
                          recursiveReadOnly:
                            type: string
                          subPath:
                            type: string
                          subPathExpr:
                            type: string
                        required:
                        - mountPath
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-map-keys:
                      - mountPath
                      x-kubernetes-list-type: map
                    workingDir:
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              lifecycle:
                description: Hooks that run after the `app` container starts and before it stops.
                properties:
                  postStart:
                    properties:
                      exec:
                        properties:
                          command:
                            items:
                              type: string
                            type: array
                        type: object
                      httpGet:
                        properties:
                          host:
                            type: string
                          httpHeaders:
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                          path:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                          protocol:
                            type: string
                          scheme:
                            type: string
                        required:
                        - port
                        type: object
                      sleep:
                        properties:
                          seconds:
                            format: int64
                            type: integer
                        required:
                        - seconds
                        type: object
                      tcpSocket:
                        properties:
                          host:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                        required:
                        - port
                        type: object
                    type: object
                  preStop:
                    properties:
                      exec:
                        properties:
                          command:
                            items:
                              type: string
                            type: array
                        type: object
                      httpGet:
                        properties:
                          host:
                            type: string
                          httpHeaders:
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                          path:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                          protocol:
                            type: string
                          scheme:
                            type: string
                        required:
                        - port
                        type: object
                      sleep:
                        properties:
                          seconds:
                            format: int64
                            type: integer
                        required:
                        - seconds
                        type: object
                      tcpSocket:
                        properties:
                          host:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                        required:
                        - port
                        type: object
                    type: object
                  stopSignal:
                    type: string
                type: object
              manageTLS:
                description: >-
                  Whether to obtain a certificate for the Service and mount it at `$TLS_DIR`
                  (`/etc/x509/certs`). Defaults to true.
                type: boolean
              monitoring:
                description: If present, a ServiceMonitor has Prometheus scrape the app.
                properties:
                  endpoints:
                    description: What to scrape. Defaults to the Service's main port.
                    items:
                      properties:
                        authorization:
                          description: Content of the `Authorization` header.
                          properties:
                            credentials:
                              description: The Secret key that holds the rest of the header.
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                            type:
                              description: The header's scheme. Prometheus' default is `Bearer`.
                              type: string
                          type: object
                        basicAuth:
                          description: Signs in with a user name and password.
                          properties:
                            password:
                              description: The Secret key that holds the password.
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                            username:
                              description: The Secret key that holds the user name.
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                          type: object
                        bearerTokenFile:
                          description: A file in Prometheus' own container that holds a bearer token.
                          type: string
                        bearerTokenSecret:
                          description: The Secret key that holds a bearer token.
                          properties:
                            key:
                              type: string
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - key
                          type: object
                          x-kubernetes-map-type: atomic
                        enableHttp2:
                          description: Whether the scrape may use HTTP/2.
                          type: boolean
                        filterRunning:
                          description: Whether pods that have ended are skipped.
                          type: boolean
                        followRedirects:
                          description: Whether the scrape follows HTTP redirects.
                          type: boolean
                        honorLabels:
                          description: On a clash, keeps the app's labels over the target's.
                          type: boolean
                        honorTimestamps:
                          description: Keeps the timestamps that the app reports.
                          type: boolean
                        interval:
                          description: Time between scrapes, such as `30s`.
                          pattern: ^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$
                          type: string
                        metricRelabelings:
                          description: Rewrites or drops samples after the scrape.
                          items:
                            properties:
                              action:
                                default: replace
                                description: What the rule does. Defaults to `replace`.
                                enum:
                                - replace
                                - keep
                                - drop
                                - hashmod
                                - labelmap
                                - labeldrop
                                - labelkeep
                                - lowercase
                                - uppercase
                                - keepequal
                                - dropequal
                                - Replace
                                - Keep
                                - Drop
                                - HashMod
                                - LabelMap
                                - LabelDrop
                                - LabelKeep
                                - Lowercase
                                - Uppercase
                                - KeepEqual
                                - DropEqual
                                type: string
                              modulus:
                                description: The divisor of `hashmod`.
                                format: int64
                                type: integer
                              regex:
                                description: The expression that the input is matched against.
                                type: string
                              replacement:
                                description: The result, which may refer to groups of `regex`.
                                type: string
                              separator:
                                description: What joins those values.
                                type: string
                              sourceLabels:
                                description: Labels whose values are joined to form the rule's input.
                                items:
                                  type: string
                                type: array
                              targetLabel:
                                description: The label that receives the result.
                                type: string
                            type: object
                          type: array
                        noProxy:
                          description: Comma-separated hosts and networks that bypass the proxy.
                          type: string
                        oauth2:
                          description: Signs in with a token from an OAuth 2.0 server.
                          properties:
                            clientId:
                              description: Where the client's ID is kept.
                              properties:
                                configMap:
                                  description: Takes the value from a ConfigMap.
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                                secret:
                                  description: Takes the value from a Secret.
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                              type: object
                            clientSecret:
                              description: The Secret key that holds the client's secret.
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                            endpointParams:
                              additionalProperties:
                                type: string
                              description: Further parameters of the token request.
                              type: object
                            noProxy:
                              description: Comma-separated hosts and networks that bypass the proxy.
                              type: string
                            proxyConnectHeader:
                              additionalProperties:
                                items:
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                                type: array
                              description: Headers for the proxy's CONNECT request, with values from Secrets.
                              type: object
                              x-kubernetes-map-type: atomic
                            proxyFromEnvironment:
                              description: Takes the proxy from Prometheus' environment.
                              type: boolean
                            proxyUrl:
                              description: A proxy to request tokens through.
                              pattern: ^(http|https|socks5)://.+$
                              type: string
                            scopes:
                              description: Scopes to request.
                              items:
                                type: string
                              type: array
                            tlsConfig:
                              description: TLS settings for the token request.
                              properties:
                                ca:
                                  description: The CA that the token server's certificate must come from.
                                  properties:
                                    configMap:
                                      description: Takes the value from a ConfigMap.
                                      properties:
                                        key:
                                          type: string
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                      required:
                                      - key
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    secret:
                                      description: Takes the value from a Secret.
                                      properties:
                                        key:
                                          type: string
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                      required:
                                      - key
                                      type: object
                                      x-kubernetes-map-type: atomic
                                  type: object
                                cert:
                                  description: The client certificate to present.
                                  properties:
                                    configMap:
                                      description: Takes the value from a ConfigMap.
                                      properties:
                                        key:
                                          type: string
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                      required:
                                      - key
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    secret:
                                      description: Takes the value from a Secret.
                                      properties:
                                        key:
                                          type: string
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                      required:
                                      - key
                                      type: object
                                      x-kubernetes-map-type: atomic
                                  type: object
                                insecureSkipVerify:
                                  description: Accepts any certificate.
                                  type: boolean
                                keySecret:
                                  description: The Secret key that holds the client's private key.
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                                maxVersion:
                                  description: The newest protocol version to offer.
                                  enum:
                                  - TLS10
                                  - TLS11
                                  - TLS12
                                  - TLS13
                                  type: string
                                minVersion:
                                  description: The oldest protocol version to accept.
                                  enum:
                                  - TLS10
                                  - TLS11
                                  - TLS12
                                  - TLS13
                                  type: string
                                serverName:
                                  description: The host name to expect in the token server's certificate.
                                  type: string
                              type: object
                            tokenUrl:
                              description: Where tokens are requested.
                              minLength: 1
                              type: string
                          required:
                          - clientId
                          - clientSecret
                          - tokenUrl
                          type: object
                        params:
                          additionalProperties:
                            items:
                              type: string
                            type: array
                          description: Query parameters of the scrape.
                          type: object
                        path:
                          description: Path of the metrics. Prometheus' default is `/metrics`.
                          type: string
                        port:
                          description: Name of the Service port to scrape. Wins over `targetPort`.
                          type: string
                        proxyConnectHeader:
                          additionalProperties:
                            items:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                            type: array
                          description: Headers for the proxy's CONNECT request, with values from Secrets.
                          type: object
                          x-kubernetes-map-type: atomic
                        proxyFromEnvironment:
                          description: Takes the proxy from Prometheus' environment.
                          type: boolean
                        proxyUrl:
                          description: A proxy to scrape through.
                          pattern: ^(http|https|socks5)://.+$
                          type: string
                        relabelings:
                          description: Rewrites the target's labels before the scrape.
                          items:
                            properties:
                              action:
                                default: replace
                                description: What the rule does. Defaults to `replace`.
                                enum:
                                - replace
                                - keep
                                - drop
                                - hashmod
                                - labelmap
                                - labeldrop
                                - labelkeep
                                - lowercase
                                - uppercase
                                - keepequal
                                - dropequal
                                - Replace
                                - Keep
                                - Drop
                                - HashMod
                                - LabelMap
                                - LabelDrop
                                - LabelKeep
                                - Lowercase
                                - Uppercase
                                - KeepEqual
                                - DropEqual
                                type: string
                              modulus:
                                description: The divisor of `hashmod`.
                                format: int64
                                type: integer
                              regex:
                                description: The expression that the input is matched against.
                                type: string
                              replacement:
                                description: The result, which may refer to groups of `regex`.
                                type: string
                              separator:
                                description: What joins those values.
                                type: string
                              sourceLabels:
                                description: Labels whose values are joined to form the rule's input.
                                items:
                                  type: string
                                type: array
                              targetLabel:
                                description: The label that receives the result.
                                type: string
                            type: object
                          type: array
                        scheme:
                          description: Protocol of the scrape. With managed TLS it defaults to `https`.
                          enum:
                          - http
                          - https
                          - HTTP
                          - HTTPS
                          type: string
                        scrapeTimeout:
                          description: Time after which a scrape counts as failed.
                          pattern: ^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$
                          type: string
                        targetPort:
                          description: Name or number of the container port to scrape.
                          x-kubernetes-int-or-string: true
                        tlsConfig:
                          description: >-
                            How Prometheus verifies the app, and identifies itself. With managed TLS, the
                            CA and `serverName` default to those of the app's certificate.
                          properties:
                            ca:
                              description: The CA that the app's certificate must come from.
                              properties:
                                configMap:
                                  description: Takes the value from a ConfigMap.
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                                secret:
                                  description: Takes the value from a Secret.
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                              type: object
                            caFile:
                              description: The same as `ca`, as a file in Prometheus' own container.
                              type: string
                            cert:
                              description: The client certificate to present.
                              properties:
                                configMap:
                                  description: Takes the value from a ConfigMap.
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                                secret:
                                  description: Takes the value from a Secret.
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                              type: object
                            certFile:
                              description: The same as `cert`, as a file in Prometheus' own container.
                              type: string
                            insecureSkipVerify:
                              description: Accepts any certificate.
                              type: boolean
                            keyFile:
                              description: The same as `keySecret`, as a file in Prometheus' own container.
                              type: string
                            keySecret:
                              description: The Secret key that holds the client's private key.
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                            maxVersion:
                              description: The newest protocol version to offer.
                              enum:
                              - TLS10
                              - TLS11
                              - TLS12
                              - TLS13
                              type: string
                            minVersion:
                              description: The oldest protocol version to accept.
                              enum:
                              - TLS10
                              - TLS11
                              - TLS12
                              - TLS13
                              type: string
                            serverName:
                              description: The host name to expect in the app's certificate.
                              type: string
                          type: object
                        trackTimestampsStaleness:
                          description: Marks series as stale even when they carry their own timestamps.
                          type: boolean
                      type: object
                    type: array
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels for the ServiceMonitor, by which a Prometheus selects it.
                    type: object
                type: object
              networkPolicy:
                description: The pods' NetworkPolicy. Unless it is disabled there always is one.
                properties:
                  disable:
                    description: Makes no NetworkPolicy.
                    type: boolean
                  egress:
                    description: >-
                      Where the pods may connect to. If absent, the policy says nothing about
                      outgoing traffic; `[]` allows none.
                    items:
                      properties:
                        ports:
                          items:
                            properties:
                              endPort:
                                format: int32
                                type: integer
                              port:
                                x-kubernetes-int-or-string: true
                              protocol:
                                type: string
                            type: object
                          type: array
                        to:
                          items:
                            properties:
                              ipBlock:
                                properties:
                                  cidr:
                                    type: string
                                  except:
                                    items:
                                      type: string
                                    type: array
                                required:
                                - cidr
                                type: object
                              namespaceSelector:
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                      - key
                                      - operator
                                      type: object
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                                x-kubernetes-map-type: atomic
                              podSelector:
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                      - key
                                      - operator
                                      type: object
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                          type: array
                      type: object
                    type: array
                  fromLabels:
                    additionalProperties:
                      type: string
                    description: >-
                      Labels of the pods that may connect. If absent, those of the same application;
                      `{}` means all. For an exposed app, absent means all too, except on OpenShift.
                    type: object
                  ingress:
                    description: >-
                      Further peers that may connect, and to which ports of the pods. These rules are
                      added to the operator's own.
                    items:
                      properties:
                        from:
                          items:
                            properties:
                              ipBlock:
                                properties:
                                  cidr:
                                    type: string
                                  except:
                                    items:
                                      type: string
                                    type: array
                                required:
                                - cidr
                                type: object
                              namespaceSelector:
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                      - key
                                      - operator
                                      type: object
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                                x-kubernetes-map-type: atomic
                              podSelector:
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                      - key
                                      - operator
                                      type: object
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                          type: array
                        ports:
                          items:
                            properties:
                              endPort:
                                format: int32
                                type: integer
                              port:
                                x-kubernetes-int-or-string: true
                              protocol:
                                type: string
                            type: object
                          type: array
                      type: object
                    type: array
                  namespaceLabels:
                    additionalProperties:
                      type: string
                    description: >-
                      Labels of the namespaces that may connect. If absent, only the component's own;
                      `{}` means all. For an exposed app, absent means all too, except on OpenShift.
                    type: object
                type: object
                x-kubernetes-validations:
                - message: "egress needs the policy that disable turns off: remove one of them"
                  rule: "!(has(self.egress) && has(self.disable) && self.disable)"
                - message: "ingress needs the policy that disable turns off: remove one of them"
                  rule: "!(has(self.ingress) && size(self.ingress) > 0 && has(self.disable) && self.disable)"
              nodeSelector:
                additionalProperties:
                  type: string
                description: Labels that a node must have to run the pods.
                type: object
              podSecurityContext:
                description: Security context of the whole pod, for settings such as `fsGroup`.
                properties:
                  appArmorProfile:
                    properties:
                      localhostProfile:
                        type: string
                      type:
                        type: string
                    required:
                    - type
                    type: object
                  fsGroup:
                    format: int64
                    type: integer
                  fsGroupChangePolicy:
                    type: string
                  runAsGroup:
                    format: int64
                    type: integer
                  runAsNonRoot:
                    type: boolean
                  runAsUser:
                    format: int64
                    type: integer
                  seLinuxChangePolicy:
                    type: string
                  seLinuxOptions:
                    properties:
                      level:
                        type: string
                      role:
                        type: string
                      type:
                        type: string
                      user:
                        type: string
                    type: object
                  seccompProfile:
                    properties:
                      localhostProfile:
                        type: string
                      type:
                        type: string
                    required:
                    - type
                    type: object
                  supplementalGroups:
                    items:
                      format: int64
                      type: integer
                    type: array
                  supplementalGroupsPolicy:
                    type: string
                  sysctls:
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                      required:
                      - name
                      - value
                      type: object
                    type: array
                  windowsOptions:
                    properties:
                      gmsaCredentialSpec:
                        type: string
                      gmsaCredentialSpecName:
                        type: string
                      hostProcess:
                        type: boolean
                      runAsUserName:
                        type: string
                    type: object
                type: object
              priorityClassName:
                description: The PriorityClass of the pods.
                type: string
              probes:
                description: >-
                  Health checks of the `app` container. With no startup or readiness probe, a pod
                  of an app that is called is ready once it listens.
                properties:
                  liveness:
                    description: >-
                      Restarts the container when it fails. `{}` checks `/health/live` on the app's
                      port.
                    properties:
                      exec:
                        properties:
                          command:
                            items:
                              type: string
                            type: array
                        type: object
                      failureThreshold:
                        format: int32
                        type: integer
                      grpc:
                        properties:
                          mode:
                            type: string
                          port:
                            format: int32
                            type: integer
                          service:
                            type: string
                        required:
                        - port
                        type: object
                      httpGet:
                        properties:
                          host:
                            type: string
                          httpHeaders:
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                          path:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                          protocol:
                            type: string
                          scheme:
                            type: string
                        required:
                        - port
                        type: object
                      initialDelaySeconds:
                        format: int32
                        type: integer
                      periodSeconds:
                        format: int32
                        type: integer
                      successThreshold:
                        format: int32
                        type: integer
                      tcpSocket:
                        properties:
                          host:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                        required:
                        - port
                        type: object
                      terminationGracePeriodSeconds:
                        format: int64
                        type: integer
                      timeoutSeconds:
                        format: int32
                        type: integer
                    type: object
                  readiness:
                    description: >-
                      Keeps traffic away while it fails. `{}` checks `/health/ready` on the app's
                      port.
                    properties:
                      exec:
                        properties:
                          command:
                            items:
                              type: string
                            type: array
                        type: object
                      failureThreshold:
                        format: int32
                        type: integer
                      grpc:
                        properties:
                          mode:
                            type: string
                          port:
                            format: int32
                            type: integer
                          service:
                            type: string
                        required:
                        - port
                        type: object
                      httpGet:
                        properties:
                          host:
                            type: string
                          httpHeaders:
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                          path:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                          protocol:
                            type: string
                          scheme:
                            type: string
                        required:
                        - port
                        type: object
                      initialDelaySeconds:
                        format: int32
                        type: integer
                      periodSeconds:
                        format: int32
                        type: integer
                      successThreshold:
                        format: int32
                        type: integer
                      tcpSocket:
                        properties:
                          host:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                        required:
                        - port
                        type: object
                      terminationGracePeriodSeconds:
                        format: int64
                        type: integer
                      timeoutSeconds:
                        format: int32
                        type: integer
                    type: object
                  startup:
                    description: >-
                      Holds the other probes back until it passes. `{}` checks `/health/started` on
                      the app's port.
                    properties:
                      exec:
                        properties:
                          command:
                            items:
                              type: string
                            type: array
                        type: object
                      failureThreshold:
                        format: int32
                        type: integer
                      grpc:
                        properties:
                          mode:
                            type: string
                          port:
                            format: int32
                            type: integer
                          service:
                            type: string
                        required:
                        - port
                        type: object
                      httpGet:
                        properties:
                          host:
                            type: string
                          httpHeaders:
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                          path:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                          protocol:
                            type: string
                          scheme:
                            type: string
                        required:
                        - port
                        type: object
                      initialDelaySeconds:
                        format: int32
                        type: integer
                      periodSeconds:
                        format: int32
                        type: integer
                      successThreshold:
                        format: int32
                        type: integer
                      tcpSocket:
                        properties:
                          host:
                            type: string
                          port:
                            x-kubernetes-int-or-string: true
                        required:
                        - port
                        type: object
                      terminationGracePeriodSeconds:
                        format: int64
                        type: integer
                      timeoutSeconds:
                        format: int32
                        type: integer
                    type: object
                type: object
              pullPolicy:
                description: "When to pull the image: `Always`, `IfNotPresent` (the default) or `Never`."
                type: string
              pullSecret:
                description: >-
                  Comma-separated names of image pull Secrets, added to the generated
                  ServiceAccount.
                type: string
              replicas:
                description: >-
                  Number of pods; not applied under `autoscaling`. If unset, the workload starts
                  with one and is left to whoever scales it. Removing it keeps the size, unless
                  that is 0. Set it before pointing an outside autoscaler at the component.
                format: int32
                type: integer
              resources:
                description: Resource requests and limits of the `app` container.
                properties:
                  claims:
                    items:
                      properties:
                        name:
                          type: string
                        request:
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  limits:
                    additionalProperties:
                      pattern: >-
                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                      x-kubernetes-int-or-string: true
                    type: object
                  requests:
                    additionalProperties:
                      pattern: >-
                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                      x-kubernetes-int-or-string: true
                    type: object
                type: object
              rollout:
                description: Which changes outside this spec restart the pods, and how old pods stop.
                properties:
                  drain:
                    description: >-
                      How long a pod goes on serving after it has left the Service, in whole seconds,
                      such as `15s`. It is added to the time that the pod has to stop. Defaults to
                      `5s`, and `0s` turns it off. Needs Kubernetes 1.30, and gives way to
                      `lifecycle.preStop`.
                    type: string
                  onCertificateRenewal:
                    description: >-
                      Restarts the pods when their certificate is renewed. Defaults to true; turn it
                      off for an app that reloads the files by itself.
                    type: boolean
                  onConfigChange:
                    description: >-
                      Restarts the pods when the content of a ConfigMap or Secret that they use
                      changes. Defaults to false.
                    type: boolean
                type: object
              route:
                description: "How an exposed app is reached: by an Ingress, an OpenShift Route or an HTTPRoute."
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the Ingress, Route or HTTPRoute.
                    type: object
                  certificate:
                    description: >-
                      Asks cert-manager for the public host's certificate, in place of
                      `certificateSecretRef`.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations for the Certificate.
                        type: object
                      commonName:
                        description: The subject's common name; at most 64 bytes.
                        type: string
                      dnsNames:
                        description: >-
                          Host names that the certificate is valid for. With `connections.from`, the
                          Service's certificate also gets the name that callers use.
                        items:
                          type: string
                        type: array
                      duration:
                        description: >-
                          Lifetime of the certificate, such as `2160h`; at least `1h`. There is no unit
                          for days.
                        type: string
                      emailAddresses:
                        description: E-mail addresses that the certificate is valid for.
                        items:
                          type: string
                        type: array
                      ipAddresses:
                        description: IP addresses that the certificate is valid for.
                        items:
                          type: string
                        type: array
                      isCA:
                        description: Asks for a certificate that can sign others.
                        type: boolean
                      issuerRef:
                        description: The issuer that signs the certificate, in place of the default one.
                        properties:
                          group:
                            description: API group of an external issuer. Defaults to `cert-manager.io`.
                            type: string
                          kind:
                            description: "`Issuer`, `ClusterIssuer`, or the kind of an external issuer."
                            type: string
                          name:
                            description: Name of the issuer.
                            type: string
                        required:
                        - name
                        type: object
                      keystores:
                        description: "Adds Java or PKCS #12 key stores to the Secret."
                        properties:
                          jks:
                            description: Adds `keystore.jks`, and `truststore.jks` if the issuer returns its CA.
                            properties:
                              alias:
                                description: Name of the key's entry in the store. Needs cert-manager 1.15.
                                type: string
                              create:
                                description: Whether to write the store.
                                type: boolean
                              password:
                                description: >-
                                  The password in plain text, in place of `passwordSecretRef`. Needs cert-manager
                                  1.17.
                                type: string
                              passwordSecretRef:
                                description: The Secret key that holds the store's password.
                                properties:
                                  key:
                                    description: The key within that Secret.
                                    type: string
                                  name:
                                    description: Name of a Secret in the component's namespace.
                                    type: string
                                required:
                                - name
                                type: object
                            required:
                            - create
                            type: object
                          pkcs12:
                            description: Adds `keystore.p12`, and `truststore.p12` if the issuer returns its CA.
                            properties:
                              create:
                                description: Whether to write the store.
                                type: boolean
                              password:
                                description: >-
                                  The password in plain text, in place of `passwordSecretRef`. Needs cert-manager
                                  1.17.
                                type: string
                              passwordSecretRef:
                                description: The Secret key that holds the store's password.
                                properties:
                                  key:
                                    description: The key within that Secret.
                                    type: string
                                  name:
                                    description: Name of a Secret in the component's namespace.
                                    type: string
                                required:
                                - name
                                type: object
                              profile:
                                description: >-
                                  The set of ciphers that protects the store, such as `Modern2023`. Needs
                                  cert-manager 1.14.
                                type: string
                            required:
                            - create
                            type: object
                        type: object
                      privateKey:
                        description: The kind of key, and when it is replaced.
                        properties:
                          algorithm:
                            description: The key's algorithm. Defaults to `RSA`.
                            enum:
                            - RSA
                            - ECDSA
                            - Ed25519
                            type: string
                          encoding:
                            description: Format of `tls.key`. Defaults to `PKCS1`.
                            enum:
                            - PKCS1
                            - PKCS8
                            type: string
                          rotationPolicy:
                            description: Whether a renewal makes a new key. Defaults to `Always`.
                            enum:
                            - Always
                            - Never
                            type: string
                          size:
                            description: "Size in bits: 2048 to 8192 for RSA; 256, 384 or 521 for ECDSA."
                            format: int64
                            type: integer
                        type: object
                      renewBefore:
                        description: >-
                          How long before expiry to renew, such as `360h`; at least `5m`, and less than
                          `duration`.
                        type: string
                      renewBeforePercentage:
                        description: >-
                          The same as a share of the lifetime that the issuer grants, in place of
                          `renewBefore`. Needs cert-manager 1.16.
                        format: int32
                        maximum: 99
                        minimum: 1
                        type: integer
                      renewal:
                        description: >-
                          At which times of the day or week to renew, and so to restart the pods. Needs
                          cert-manager 1.21.
                        properties:
                          policy:
                            description: >-
                              Only `RenewBefore`, which is the default. A certificate that is never renewed
                              would expire.
                            enum:
                            - RenewBefore
                            type: string
                          windows:
                            description: A renewal that falls due outside these moves to one nearby, which may be later.
                            items:
                              properties:
                                cron:
                                  description: >-
                                    When the window opens, as the five fields of a crontab line, such as `0 3 * *
                                    0`.
                                  type: string
                                timezone:
                                  description: The zone of those times, such as `Europe/Paris`. Defaults to UTC.
                                  type: string
                                windowDuration:
                                  description: How long it stays open, such as `2h`.
                                  type: string
                              required:
                              - cron
                              - windowDuration
                              type: object
                            type: array
                        type: object
                      secretName:
                        description: The Secret that cert-manager writes the certificate and its key to.
                        type: string
                      subject:
                        description: The rest of the subject's name.
                        properties:
                          countries:
                            description: Values of the C attribute.
                            items:
                              type: string
                            type: array
                          localities:
                            description: Values of the L attribute.
                            items:
                              type: string
                            type: array
                          organizationalUnits:
                            description: Values of the OU attribute.
                            items:
                              type: string
                            type: array
                          organizations:
                            description: Values of the O attribute.
                            items:
                              type: string
                            type: array
                          postalCodes:
                            description: Values of the postalCode attribute.
                            items:
                              type: string
                            type: array
                          provinces:
                            description: Values of the ST attribute.
                            items:
                              type: string
                            type: array
                          serialNumber:
                            description: >-
                              The subject's serialNumber attribute, which is not the certificate's serial
                              number.
                            type: string
                          streetAddresses:
                            description: Values of the STREET attribute.
                            items:
                              type: string
                            type: array
                        type: object
                      uris:
                        description: URIs that the certificate is valid for, such as a SPIFFE ID.
                        items:
                          type: string
                        type: array
                      usages:
                        description: What the key may be used for, such as `server auth` and `client auth`.
                        items:
                          enum:
                          - any
                          - cert sign
                          - client auth
                          - code signing
                          - content commitment
                          - crl sign
                          - data encipherment
                          - decipher only
                          - digital signature
                          - email protection
                          - encipher only
                          - ipsec end system
                          - ipsec tunnel
                          - ipsec user
                          - key agreement
                          - key encipherment
                          - microsoft sgc
                          - netscape sgc
                          - ocsp signing
                          - s/mime
                          - server auth
                          - signing
                          - timestamping
                          type: string
                        type: array
                    type: object
                  certificateSecretRef:
                    description: >-
                      Your own Secret for the public host, with `tls.crt` and `tls.key`. A Route also
                      reads `ca.crt` and `destCA.crt`.
                    type: string
                  host:
                    description: >-
                      The public host name. Defaults to `<name>-<namespace>.<defaultHostname>` where
                      the operator has that setting.
                    type: string
                  ingressClassName:
                    description: The IngressClass that should serve the Ingress.
                    type: string
                  insecureEdgeTerminationPolicy:
                    description: "What an OpenShift Route does with plain HTTP: `Allow`, `Redirect` or `None`."
                    type: string
                  listener:
                    description: >-
                      If present, even as `{}`, a ListenerSet adds an HTTPS listener with the public
                      host's certificate to the one Gateway in `parentRefs`, and the HTTPRoute attaches
                      to that.
                    properties:
                      port:
                        description: The Gateway's port to listen on. Defaults to 443.
                        format: int32
                        maximum: 65535
                        minimum: 1
                        type: integer
                    type: object
                  parentRefs:
                    description: >-
                      Gateways to attach to. With any, the app gets an HTTPRoute in place of an
                      Ingress or Route, and a BackendTLSPolicy if it serves TLS.
                    items:
                      properties:
                        group:
                          description: API group of the parent. Defaults to `gateway.networking.k8s.io`.
                          type: string
                        kind:
                          description: Kind of the parent. Defaults to `Gateway`.
                          type: string
                        name:
                          description: Name of the parent.
                          maxLength: 253
                          minLength: 1
                          type: string
                        namespace:
                          description: Namespace of the parent. Defaults to the component's.
                          type: string
                        port:
                          description: Attaches only to listeners on this port.
                          format: int32
                          maximum: 65535
                          minimum: 1
                          type: integer
                        sectionName:
                          description: Attaches only to the listener of this name.
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 32
                    type: array
                  path:
                    description: The one path that leads to the app.
                    type: string
                  pathType:
                    description: "How a path is matched: `Exact`, `Prefix` or `ImplementationSpecific` (the default)."
                    type: string
                  paths:
                    description: >-
                      Several paths that lead to the app, in place of `path`. On OpenShift each gets
                      a Route.
                    items:
                      properties:
                        path:
                          description: The path, starting with `/`.
                          type: string
                        pathType:
                          description: How this path is matched. Defaults to the route's `pathType`.
                          enum:
                          - Exact
                          - Prefix
                          - ImplementationSpecific
                          type: string
                      required:
                      - path
                      type: object
                    type: array
                  termination:
                    description: "Where an OpenShift Route ends TLS: `edge`, `reencrypt` or `passthrough`."
                    type: string
                type: object
                x-kubernetes-validations:
                - message: set path or paths, not both
                  rule: "!(has(self.path) && size(self.path) > 0 && has(self.paths) && size(self.paths) > 0)"
                - message: set parentRefs for an HTTPRoute or ingressClassName for an Ingress, not both
                  rule: "!(has(self.parentRefs) && size(self.parentRefs) > 0 && has(self.ingressClassName) && size(self.ingressClassName) > 0)"
                - message: set certificate or certificateSecretRef, not both
                  rule: "!(has(self.certificate) && has(self.certificateSecretRef) && size(self.certificateSecretRef) > 0)"
              securityContext:
                description: >-
                  Security context of the `app` container. Keys left out default to a non-root,
                  unprivileged process with no capabilities and the runtime's seccomp profile.
                properties:
                  allowPrivilegeEscalation:
                    type: boolean
                  appArmorProfile:
                    properties:
                      localhostProfile:
                        type: string
                      type:
                        type: string
                    required:
                    - type
                    type: object
                  capabilities:
                    properties:
                      add:
                        items:
                          type: string
                        type: array
                      drop:
                        items:
                          type: string
                        type: array
                    type: object
                  privileged:
                    type: boolean
                  procMount:
                    type: string
                  readOnlyRootFilesystem:
                    type: boolean
                  runAsGroup:
                    format: int64
                    type: integer
                  runAsNonRoot:
                    type: boolean
                  runAsUser:
                    format: int64
                    type: integer
                  seLinuxOptions:
                    properties:
                      level:
                        type: string
                      role:
                        type: string
                      type:
                        type: string
                      user:
                        type: string
                    type: object
                  seccompProfile:
                    properties:
                      localhostProfile:
                        type: string
                      type:
                        type: string
                    required:
                    - type
                    type: object
                  windowsOptions:
                    properties:
                      gmsaCredentialSpec:
                        type: string
                      gmsaCredentialSpecName:
                        type: string
                      hostProcess:
                        type: boolean
                      runAsUserName:
                        type: string
                    type: object
                type: object
              service:
                description: The Service in front of the pods, and its certificate.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the Service, but not for a StatefulSet's headless one.
                    type: object
                  bindable:
                    description: Publishes the app's address in the Secret `<name>-expose-binding`.
                    type: boolean
                  certificate:
                    description: >-
                      What to ask cert-manager for. By default the namespace's own CA signs a
                      certificate for the Service's names.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations for the Certificate.
                        type: object
                      commonName:
                        description: The subject's common name; at most 64 bytes.
                        type: string
                      dnsNames:
                        description: >-
                          Host names that the certificate is valid for. With `connections.from`, the
                          Service's certificate also gets the name that callers use.
                        items:
                          type: string
                        type: array
                      duration:
                        description: >-
                          Lifetime of the certificate, such as `2160h`; at least `1h`. There is no unit
                          for days.
                        type: string
                      emailAddresses:
                        description: E-mail addresses that the certificate is valid for.
                        items:
                          type: string
                        type: array
                      ipAddresses:
                        description: IP addresses that the certificate is valid for.
                        items:
                          type: string
                        type: array
                      isCA:
                        description: Asks for a certificate that can sign others.
                        type: boolean
                      issuerRef:
                        description: The issuer that signs the certificate, in place of the default one.
                        properties:
                          group:
                            description: API group of an external issuer. Defaults to `cert-manager.io`.
                            type: string
                          kind:
                            description: "`Issuer`, `ClusterIssuer`, or the kind of an external issuer."
                            type: string
                          name:
                            description: Name of the issuer.
                            type: string
                        required:
                        - name
                        type: object
                      keystores:
                        description: "Adds Java or PKCS #12 key stores to the Secret."
                        properties:
                          jks:
                            description: Adds `keystore.jks`, and `truststore.jks` if the issuer returns its CA.
                            properties:
                              alias:
                                description: Name of the key's entry in the store. Needs cert-manager 1.15.
                                type: string
                              create:
                                description: Whether to write the store.
                                type: boolean
                              password:
                                description: >-
                                  The password in plain text, in place of `passwordSecretRef`. Needs cert-manager
                                  1.17.
                                type: string
                              passwordSecretRef:
                                description: The Secret key that holds the store's password.
                                properties:
                                  key:
                                    description: The key within that Secret.
                                    type: string
                                  name:
                                    description: Name of a Secret in the component's namespace.
                                    type: string
                                required:
                                - name
                                type: object
                            required:
                            - create
                            type: object
                          pkcs12:
                            description: Adds `keystore.p12`, and `truststore.p12` if the issuer returns its CA.
                            properties:
                              create:
                                description: Whether to write the store.
                                type: boolean
                              password:
                                description: >-
                                  The password in plain text, in place of `passwordSecretRef`. Needs cert-manager
                                  1.17.
                                type: string
                              passwordSecretRef:
                                description: The Secret key that holds the store's password.
                                properties:
                                  key:
                                    description: The key within that Secret.
                                    type: string
                                  name:
                                    description: Name of a Secret in the component's namespace.
                                    type: string
                                required:
                                - name
                                type: object
                              profile:
                                description: >-
                                  The set of ciphers that protects the store, such as `Modern2023`. Needs
                                  cert-manager 1.14.
                                type: string
                            required:
                            - create
                            type: object
                        type: object
                      privateKey:
                        description: The kind of key, and when it is replaced.
                        properties:
                          algorithm:
                            description: The key's algorithm. Defaults to `RSA`.
                            enum:
                            - RSA
                            - ECDSA
                            - Ed25519
                            type: string
                          encoding:
                            description: Format of `tls.key`. Defaults to `PKCS1`.
                            enum:
                            - PKCS1
                            - PKCS8
                            type: string
                          rotationPolicy:
                            description: Whether a renewal makes a new key. Defaults to `Always`.
                            enum:
                            - Always
                            - Never
                            type: string
                          size:
                            description: "Size in bits: 2048 to 8192 for RSA; 256, 384 or 521 for ECDSA."
                            format: int64
                            type: integer
                        type: object
                      renewBefore:
                        description: >-
                          How long before expiry to renew, such as `360h`; at least `5m`, and less than
                          `duration`.
                        type: string
                      renewBeforePercentage:
                        description: >-
                          The same as a share of the lifetime that the issuer grants, in place of
                          `renewBefore`. Needs cert-manager 1.16.
                        format: int32
                        maximum: 99
                        minimum: 1
                        type: integer
                      renewal:
                        description: >-
                          At which times of the day or week to renew, and so to restart the pods. Needs
                          cert-manager 1.21.
                        properties:
                          policy:
                            description: >-
                              Only `RenewBefore`, which is the default. A certificate that is never renewed
                              would expire.
                            enum:
                            - RenewBefore
                            type: string
                          windows:
                            description: A renewal that falls due outside these moves to one nearby, which may be later.
                            items:
                              properties:
                                cron:
                                  description: >-
                                    When the window opens, as the five fields of a crontab line, such as `0 3 * *
                                    0`.
                                  type: string
                                timezone:
                                  description: The zone of those times, such as `Europe/Paris`. Defaults to UTC.
                                  type: string
                                windowDuration:
                                  description: How long it stays open, such as `2h`.
                                  type: string
                              required:
                              - cron
                              - windowDuration
                              type: object
                            type: array
                        type: object
                      secretName:
                        description: The Secret that cert-manager writes the certificate and its key to.
                        type: string
                      subject:
                        description: The rest of the subject's name.
                        properties:
                          countries:
                            description: Values of the C attribute.
                            items:
                              type: string
                            type: array
                          localities:
                            description: Values of the L attribute.
                            items:
                              type: string
                            type: array
                          organizationalUnits:
                            description: Values of the OU attribute.
                            items:
                              type: string
                            type: array
                          organizations:
                            description: Values of the O attribute.
                            items:
                              type: string
                            type: array
                          postalCodes:
                            description: Values of the postalCode attribute.
                            items:
                              type: string
                            type: array
                          provinces:
                            description: Values of the ST attribute.
                            items:
                              type: string
                            type: array
                          serialNumber:
                            description: >-
                              The subject's serialNumber attribute, which is not the certificate's serial
                              number.
                            type: string
                          streetAddresses:
                            description: Values of the STREET attribute.
                            items:
                              type: string
                            type: array
                        type: object
                      uris:
                        description: URIs that the certificate is valid for, such as a SPIFFE ID.
                        items:
                          type: string
                        type: array
                      usages:
                        description: What the key may be used for, such as `server auth` and `client auth`.
                        items:
                          enum:
                          - any
                          - cert sign
                          - client auth
                          - code signing
                          - content commitment
                          - crl sign
                          - data encipherment
                          - decipher only
                          - digital signature
                          - email protection
                          - encipher only
                          - ipsec end system
                          - ipsec tunnel
                          - ipsec user
                          - key agreement
                          - key encipherment
                          - microsoft sgc
                          - netscape sgc
                          - ocsp signing
                          - s/mime
                          - server auth
                          - signing
                          - timestamping
                          type: string
                        type: array
                    type: object
                  certificateSecretRef:
                    description: Your own TLS Secret to mount in place of an issued one. It is only ever read.
                    type: string
                  disableTopologyRouting:
                    description: Stops the Service from preferring pods in the client's zone.
                    type: boolean
                  nodePort:
                    description: The main port's number on every node. If unset or 0, Kubernetes picks one.
                    format: int32
                    maximum: 65535
                    minimum: 0
                    type: integer
                  port:
                    description: The Service's main port. Defaults to 8080, with or without TLS.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  portName:
                    description: >-
                      Name of the main port, on the Service and on the container; at most 15
                      characters. Defaults to `<number>-tcp`.
                    type: string
                  ports:
                    description: Further ports of the Service. The NetworkPolicy opens them too.
                    items:
                      properties:
                        appProtocol:
                          type: string
                        name:
                          type: string
                        nodePort:
                          format: int32
                          type: integer
                        port:
                          format: int32
                          type: integer
                        protocol:
                          default: TCP
                          type: string
                        targetPort:
                          x-kubernetes-int-or-string: true
                      required:
                      - port
                      type: object
                    type: array
                  sessionAffinity:
                    description: Keeps each client on one pod.
                    properties:
                      config:
                        description: How long a client stays on its pod.
                        properties:
                          clientIP:
                            properties:
                              timeoutSeconds:
                                format: int32
                                type: integer
                            type: object
                        type: object
                      type:
                        description: "`None` (the default) or `ClientIP`."
                        type: string
                    type: object
                  targetPort:
                    description: The port that the app listens on. Defaults to `port`.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  type:
                    description: "`ClusterIP` (the default), `NodePort` or `LoadBalancer`. With the last two, the NetworkPolicy admits callers from outside the cluster."
                    type: string
                type: object
              serviceAccount:
                description: >-
                  The account that the pods run as. By default one is made with the component's
                  name.
                properties:
                  mountToken:
                    description: Whether the account's token is mounted in the pods. Defaults to true.
                    type: boolean
                  name:
                    description: An existing ServiceAccount to use in place of a generated one.
                    type: string
                  skipPullSecretValidation:
                    description: Deploys even if the pull Secret that the existing account lists is missing.
                    type: boolean
                type: object
              serviceAccountName:
                description: Older form of `serviceAccount.name`. If both are set, that one wins.
                type: string
              sidecarContainers:
                description: >-
                  Containers that run beside the app. They get no certificate mount and no
                  security defaults.
                items:
                  properties:
                    args:
                      items:
                        type: string
                      type: array
                    command:
                      items:
                        type: string
                      type: array
                    env:
                      items:
                        properties:
                          name:
                            type: string
                          value:
                            type: string
                          valueFrom:
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                type: object
                                x-kubernetes-map-type: atomic
                              fieldRef:
                                properties:
                                  apiVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                                required:
                                - fieldPath
                                type: object
                                x-kubernetes-map-type: atomic
                              fileKeyRef:
                                properties:
                                  key:
                                    type: string
                                  optional:
                                    type: boolean
                                  path:
                                    type: string
                                  volumeName:
                                    type: string
                                required:
                                - key
                                - path
                                - volumeName
                                type: object
                                x-kubernetes-map-type: atomic
                              resourceFieldRef:
                                properties:
                                  containerName:
                                    type: string
                                  divisor:
                                    pattern: >-
                                      ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                    x-kubernetes-int-or-string: true
                                  resource:
                                    type: string
                                required:
                                - resource
                                type: object
                                x-kubernetes-map-type: atomic
                              secretKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                        required:
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                    envFrom:
                      items:
                        properties:
                          configMapRef:
                            properties:
                              name:
                                type: string
                              optional:
                                type: boolean
                            type: object
                            x-kubernetes-map-type: atomic
                          prefix:
                            type: string
                          secretRef:
                            properties:
                              name:
                                type: string
                              optional:
                                type: boolean
                            type: object
                            x-kubernetes-map-type: atomic
                        type: object
                      type: array
                    image:
                      type: string
                    imagePullPolicy:
                      type: string
                    lifecycle:
                      properties:
                        postStart:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                path:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                                protocol:
                                  type: string
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            sleep:
                              properties:
                                seconds:
                                  format: int64
                                  type: integer
                              required:
                              - seconds
                              type: object
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                          type: object
                        preStop:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                path:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                                protocol:
                                  type: string
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            sleep:
                              properties:
                                seconds:
                                  format: int64
                                  type: integer
                              required:
                              - seconds
                              type: object
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                          type: object
                        stopSignal:
                          type: string
                      type: object
                    livenessProbe:
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            mode:
                              type: string
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          properties:
                            host:
                              type: string
                            httpHeaders:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            path:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                            protocol:
                              type: string
                            scheme:
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
                          format: int32
                          type: integer
                      type: object
                    name:
                      type: string
                    ports:
                      items:
                        properties:
                          containerPort:
                            format: int32
                            type: integer
                          hostIP:
                            type: string
                          hostPort:
                            format: int32
                            type: integer
                          name:
                            type: string
                          protocol:
                            default: TCP
                            type: string
                        required:
                        - containerPort
                        type: object
                      type: array
                      x-kubernetes-list-map-keys:
                      - containerPort
                      - protocol
                      x-kubernetes-list-type: map
                    readinessProbe:
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            mode:
                              type: string
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          properties:
                            host:
                              type: string
                            httpHeaders:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            path:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                            protocol:
                              type: string
                            scheme:
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
                          format: int32
                          type: integer
                      type: object
                    resizePolicy:
                      items:
                        properties:
                          resourceName:
                            type: string
                          restartPolicy:
                            type: string
                        required:
                        - resourceName
                        - restartPolicy
                        type: object
                      type: array
                    resources:
                      properties:
                        claims:
                          items:
                            properties:
                              name:
                                type: string
                              request:
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        limits:
                          additionalProperties:
                            pattern: >-
                              ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                            x-kubernetes-int-or-string: true
                          type: object
                        requests:
                          additionalProperties:
                            pattern: >-
                              ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                            x-kubernetes-int-or-string: true
                          type: object
                      type: object
                    restartPolicy:
                      type: string
                    restartPolicyRules:
                      items:
                        properties:
                          action:
                            type: string
                          exitCodes:
                            properties:
                              operator:
                                type: string
                              values:
                                items:
                                  format: int32
                                  type: integer
                                type: array
                                x-kubernetes-list-type: set
                            required:
                            - operator
                            type: object
                        required:
                        - action
                        type: object
                      type: array
                    securityContext:
                      properties:
                        allowPrivilegeEscalation:
                          type: boolean
                        appArmorProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        capabilities:
                          properties:
                            add:
                              items:
                                type: string
                              type: array
                            drop:
                              items:
                                type: string
                              type: array
                          type: object
                        privileged:
                          type: boolean
                        procMount:
                          type: string
                        readOnlyRootFilesystem:
                          type: boolean
                        runAsGroup:
                          format: int64
                          type: integer
                        runAsNonRoot:
                          type: boolean
                        runAsUser:
                          format: int64
                          type: integer
                        seLinuxOptions:
                          properties:
                            level:
                              type: string
                            role:
                              type: string
                            type:
                              type: string
                            user:
                              type: string
                          type: object
                        seccompProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        windowsOptions:
                          properties:
                            gmsaCredentialSpec:
                              type: string
                            gmsaCredentialSpecName:
                              type: string
                            hostProcess:
                              type: boolean
                            runAsUserName:
                              type: string
                          type: object
                      type: object
                    startupProbe:
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            mode:
                              type: string
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          properties:
                            host:
                              type: string
                            httpHeaders:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            path:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                            protocol:
                              type: string
                            scheme:
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
                          format: int32
                          type: integer
                      type: object
                    stdin:
                      type: boolean
                    stdinOnce:
                      type: boolean
                    terminationMessagePath:
                      type: string
                    terminationMessagePolicy:
                      type: string
                    tty:
                      type: boolean
                    volumeDevices:
                      items:
                        properties:
                          devicePath:
                            type: string
                          name:
                            type: string
                        required:
                        - devicePath
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-map-keys:
                      - devicePath
                      x-kubernetes-list-type: map
                    volumeMounts:
                      items:
                        properties:
                          bindMountOptions:
                            items:
                              type: string
                            type: array
                          mountPath:
                            type: string
                          mountPropagation:
                            type: string
                          name:
                            type: string
                          readOnly:
                            type: boolean
                          recursiveReadOnly:
                            type: string
                          subPath:
                            type: string
                          subPathExpr:
                            type: string
                        required:
                        - mountPath
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-map-keys:
                      - mountPath
                      x-kubernetes-list-type: map
                    workingDir:
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              statefulSet:
                description: If present, even as `{}`, the app runs as a StatefulSet with a headless Service.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the StatefulSet and its pods.
                    type: object
                  storage:
                    description: >-
                      A persistent volume for each pod. The claim is fixed once the StatefulSet
                      exists, and the volumes outlive the component.
                    properties:
                      className:
                        description: The StorageClass of the volumes. Defaults to the cluster's default class.
                        minLength: 1
                        type: string
                      mountPath:
                        description: Where the `app` container mounts the volume.
                        type: string
                      size:
                        description: >-
                          Size of each volume, such as `10Gi`. Needed unless there is a
                          `volumeClaimTemplate`.
                        pattern: ^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$
                        type: string
                      volumeClaimTemplate:
                        description: A whole PersistentVolumeClaim, used in place of `size` and `className`.
                        properties:
                          apiVersion:
                            type: string
                          kind:
                            type: string
                          metadata:
                            properties:
                              annotations:
                                additionalProperties:
                                  type: string
                                type: object
                              creationTimestamp:
                                format: date-time
                                nullable: true
                                type: string
                              finalizers:
                                items:
                                  type: string
                                type: array
                              labels:
                                additionalProperties:
                                  type: string
                                type: object
                              name:
                                type: string
                              namespace:
                                type: string
                            type: object
                          spec:
                            properties:
                              accessModes:
                                items:
                                  type: string
                                type: array
                              dataSource:
                                properties:
                                  apiGroup:
                                    type: string
                                  kind:
                                    type: string
                                  name:
                                    type: string
                                required:
                                - kind
                                - name
                                type: object
                                x-kubernetes-map-type: atomic
                              dataSourceRef:
                                properties:
                                  apiGroup:
                                    type: string
                                  kind:
                                    type: string
                                  name:
                                    type: string
                                  namespace:
                                    type: string
                                required:
                                - kind
                                - name
                                type: object
                              resources:
                                properties:
                                  limits:
                                    additionalProperties:
                                      pattern: >-
                                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                      x-kubernetes-int-or-string: true
                                    type: object
                                  requests:
                                    additionalProperties:
                                      pattern: >-
                                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                      x-kubernetes-int-or-string: true
                                    type: object
                                type: object
                              selector:
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                      - key
                                      - operator
                                      type: object
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                                x-kubernetes-map-type: atomic
                              storageClassName:
                                type: string
                              volumeAttributesClassName:
                                type: string
                              volumeMode:
                                type: string
                              volumeName:
                                type: string
                            type: object
                          status:
                            properties:
                              accessModes:
                                items:
                                  type: string
                                type: array
                              allocatedResourceStatuses:
                                additionalProperties:
                                  type: string
                                type: object
                              allocatedResources:
                                additionalProperties:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                                type: object
                              capacity:
                                additionalProperties:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                                type: object
                              conditions:
                                items:
                                  properties:
                                    lastProbeTime:
                                      format: date-time
                                      type: string
                                    lastTransitionTime:
                                      format: date-time
                                      type: string
                                    message:
                                      type: string
                                    reason:
                                      type: string
                                    status:
                                      type: string
                                    type:
                                      type: string
                                  required:
                                  - status
                                  - type
                                  type: object
                                type: array
                                x-kubernetes-list-map-keys:
                                - type
                                x-kubernetes-list-type: map
                              currentVolumeAttributesClassName:
                                type: string
                              healthStatus:
                                properties:
                                  healthConditions:
                                    items:
                                      properties:
                                        message:
                                          type: string
                                        reason:
                                          type: string
                                        status:
                                          type: string
                                      required:
                                      - reason
                                      - status
                                      type: object
                                    type: array
                                  lastTransitionTime:
                                    format: date-time
                                    type: string
                                type: object
                              modifyVolumeStatus:
                                properties:
                                  status:
                                    type: string
                                  targetVolumeAttributesClassName:
                                    type: string
                                required:
                                - status
                                type: object
                              phase:
                                type: string
                            type: object
                        type: object
                    type: object
                  updateStrategy:
                    description: How old pods give way to new ones. Defaults to a rolling update.
                    properties:
                      rollingUpdate:
                        properties:
                          maxUnavailable:
                            x-kubernetes-int-or-string: true
                          partition:
                            format: int32
                            type: integer
                        type: object
                      type:
                        type: string
                    type: object
                type: object
              suspend:
                description: >-
                  While true, the operator carries out no edit and repairs no child. It still
                  replaces a certificate that is about to expire or has leaked.
                type: boolean
              terminationGracePeriodSeconds:
                description: >-
                  Seconds that a pod has to stop before it is killed, beside `rollout.drain`.
                  Kubernetes' default is 30.
                format: int64
                minimum: 0
                type: integer
              tolerations:
                description: Node taints that the pods put up with.
                items:
                  properties:
                    effect:
                      type: string
                    key:
                      type: string
                    operator:
                      type: string
                    tolerationSeconds:
                      format: int64
                      type: integer
                    value:
                      type: string
                  type: object
                type: array
              topologySpreadConstraints:
                description: How evenly the pods are spread over the cluster.
                properties:
                  constraints:
                    description: >-
                      Added to the default constraints. One with a default's `topologyKey` replaces
                      it.
                    items:
                      properties:
                        labelSelector:
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        matchLabelKeys:
                          items:
                            type: string
                          type: array
                        maxSkew:
                          format: int32
                          type: integer
                        minDomains:
                          format: int32
                          type: integer
                        nodeAffinityPolicy:
                          type: string
                        nodeTaintsPolicy:
                          type: string
                        topologyKey:
                          type: string
                        whenUnsatisfiable:
                          type: string
                      required:
                      - maxSkew
                      - topologyKey
                      - whenUnsatisfiable
                      type: object
                    type: array
                  disableOperatorDefaults:
                    description: Drops the defaults, which spread the pods over zones and nodes where possible.
                    type: boolean
                type: object
              trust:
                description: How the app finds the roots that it trusts, and which further ones it needs.
                properties:
                  configMaps:
                    description: Further roots to trust, as PEM in ConfigMaps of this namespace.
                    items:
                      properties:
                        callers:
                          description: >-
                            Whether clients under these roots may also call this app. Otherwise they only
                            verify the servers that it calls.
                          type: boolean
                        key:
                          description: >-
                            The key that holds the roots. Defaults to `ca.crt`. For a Secret it may have
                            one `*`, as in `*.crt`.
                          type: string
                        name:
                          description: Name of the ConfigMap or Secret.
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 16
                    type: array
                  mutual:
                    description: >-
                      Makes the app's server demand a certificate from every caller. It needs the
                      runtime `spring-boot`, `quarkus` or `liberty`.
                    type: boolean
                  publicRoots:
                    description: >-
                      Whether the app may call servers under public roots. Defaults to true with a
                      `runtime`, except for `java` beside `connections.from` or `expose`.
                    type: boolean
                  runtime:
                    description: >-
                      Sets the variables by which this runtime finds the roots and, where it can, the
                      app's own certificate.
                    enum:
                    - java
                    - node
                    - go
                    - python
                    - liberty
                    - spring-boot
                    - quarkus
                    type: string
                  secrets:
                    description: >-
                      The same from Secrets, where a database's operator may publish its CA. Only
                      certificates are taken.
                    items:
                      properties:
                        callers:
                          description: >-
                            Whether clients under these roots may also call this app. Otherwise they only
                            verify the servers that it calls.
                          type: boolean
                        key:
                          description: >-
                            The key that holds the roots. Defaults to `ca.crt`. For a Secret it may have
                            one `*`, as in `*.crt`.
                          type: string
                        name:
                          description: Name of the ConfigMap or Secret.
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 16
                    type: array
                type: object
              volumeMounts:
                description: Where the `app` container mounts volumes.
                items:
                  properties:
                    bindMountOptions:
                      items:
                        type: string
                      type: array
                    mountPath:
                      type: string
                    mountPropagation:
                      type: string
                    name:
                      type: string
                    readOnly:
                      type: boolean
                    recursiveReadOnly:
                      type: string
                    subPath:
                      type: string
                    subPathExpr:
                      type: string
                  required:
                  - mountPath
                  - name
                  type: object
                type: array
              volumes:
                description: Volumes of the pod.
                items:
                  properties:
                    awsElasticBlockStore:
                      properties:
                        fsType:
                          type: string
                        partition:
                          format: int32
                          type: integer
                        readOnly:
                          type: boolean
                        volumeID:
                          type: string
                      required:
                      - volumeID
                      type: object
                    azureDisk:
                      properties:
                        cachingMode:
                          type: string
                        diskName:
                          type: string
                        diskURI:
                          type: string
                        fsType:
                          type: string
                        kind:
                          type: string
                        readOnly:
                          type: boolean
                      required:
                      - diskName
                      - diskURI
                      type: object
                    azureFile:
                      properties:
                        readOnly:
                          type: boolean
                        secretName:
                          type: string
                        shareName:
                          type: string
                      required:
                      - secretName
                      - shareName
                      type: object
                    cephfs:
                      properties:
                        monitors:
                          items:
                            type: string
                          type: array
                        path:
                          type: string
                        readOnly:
                          type: boolean
                        secretFile:
                          type: string
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        user:
                          type: string
                      required:
                      - monitors
                      type: object
                    cinder:
                      properties:
                        fsType:
                          type: string
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        volumeID:
                          type: string
                      required:
                      - volumeID
                      type: object
                    configMap:
                      properties:
                        defaultMode:
                          format: int32
                          type: integer
                        defaultUser:
                          format: int64
                          type: integer
                        items:
                          items:
                            properties:
                              key:
                                type: string
                              mode:
                                format: int32
                                type: integer
                              path:
                                type: string
                              user:
                                format: int64
                                type: integer
                            required:
                            - key
                            - path
                            type: object
                          type: array
                        name:
                          type: string
                        optional:
                          type: boolean
                      type: object
                      x-kubernetes-map-type: atomic
                    csi:
                      properties:
                        driver:
                          type: string
                        fsType:
                          type: string
                        nodePublishSecretRef:
                          properties:
                            name:
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        readOnly:
                          type: boolean
                        volumeAttributes:
                          additionalProperties:
                            type: string
                          type: object
                      required:
                      - driver
                      type: object
                    downwardAPI:
                      properties:
                        defaultMode:
                          format: int32
                          type: integer
                        defaultUser:
                          format: int64
                          type: integer
                        items:
                          items:
                            properties:
                              fieldRef:
                                properties:
                                  apiVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                                required:
                                - fieldPath
                                type: object
                                x-kubernetes-map-type: atomic
                              mode:
                                format: int32
                                type: integer
                              path:
                                type: string
                              resourceFieldRef:
                                properties:
                                  containerName:
                                    type: string
                                  divisor:
                                    pattern: >-
                                      ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                    x-kubernetes-int-or-string: true
                                  resource:
                                    type: string
                                required:
                                - resource
                                type: object
                                x-kubernetes-map-type: atomic
                              user:
                                format: int64
                                type: integer
                            required:
                            - path
                            type: object
                          type: array
                      type: object
                    emptyDir:
                      properties:
                        medium:
                          type: string
                        mode:
                          format: int32
                          type: integer
                        sizeLimit:
                          pattern: >-
                            ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                          x-kubernetes-int-or-string: true
                      type: object
                    ephemeral:
                      properties:
                        volumeClaimTemplate:
                          properties:
                            metadata:
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  type: object
                                creationTimestamp:
                                  format: date-time
                                  nullable: true
                                  type: string
                                finalizers:
                                  items:
                                    type: string
                                  type: array
                                labels:
                                  additionalProperties:
                                    type: string
                                  type: object
                                name:
                                  type: string
                                namespace:
                                  type: string
                              type: object
                            spec:
                              properties:
                                accessModes:
                                  items:
                                    type: string
                                  type: array
                                dataSource:
                                  properties:
                                    apiGroup:
                                      type: string
                                    kind:
                                      type: string
                                    name:
                                      type: string
                                  required:
                                  - kind
                                  - name
                                  type: object
                                  x-kubernetes-map-type: atomic
                                dataSourceRef:
                                  properties:
                                    apiGroup:
                                      type: string
                                    kind:
                                      type: string
                                    name:
                                      type: string
                                    namespace:
                                      type: string
                                  required:
                                  - kind
                                  - name
                                  type: object
                                resources:
                                  properties:
                                    limits:
                                      additionalProperties:
                                        pattern: >-
                                          ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                        x-kubernetes-int-or-string: true
                                      type: object
                                    requests:
                                      additionalProperties:
                                        pattern: >-
                                          ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                        x-kubernetes-int-or-string: true
                                      type: object
                                  type: object
                                selector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                storageClassName:
                                  type: string
                                volumeAttributesClassName:
                                  type: string
                                volumeMode:
                                  type: string
                                volumeName:
                                  type: string
                              type: object
                          required:
                          - spec
                          type: object
                      type: object
                    fc:
                      properties:
                        fsType:
                          type: string
                        lun:
                          format: int32
                          type: integer
                        readOnly:
                          type: boolean
                        targetWWNs:
                          items:
                            type: string
                          type: array
                        wwids:
                          items:
                            type: string
                          type: array
                      type: object
                    flexVolume:
                      properties:
                        driver:
                          type: string
                        fsType:
                          type: string
                        options:
                          additionalProperties:
                            type: string
                          type: object
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                      required:
                      - driver
                      type: object
                    flocker:
                      properties:
                        datasetName:
                          type: string
                        datasetUUID:
                          type: string
                      type: object
                    gcePersistentDisk:
                      properties:
                        fsType:
                          type: string
                        partition:
                          format: int32
                          type: integer
                        pdName:
                          type: string
                        readOnly:
                          type: boolean
                      required:
                      - pdName
                      type: object
                    gitRepo:
                      properties:
                        directory:
                          type: string
                        repository:
                          type: string
                        revision:
                          type: string
                      required:
                      - repository
                      type: object
                    glusterfs:
                      properties:
                        endpoints:
                          type: string
                        path:
                          type: string
                        readOnly:
                          type: boolean
                      required:
                      - endpoints
                      - path
                      type: object
                    hostPath:
                      properties:
                        path:
                          type: string
                        type:
                          type: string
                      required:
                      - path
                      type: object
                    image:
                      properties:
                        pullPolicy:
                          type: string
                        reference:
                          type: string
                      type: object
                    iscsi:
                      properties:
                        chapAuthDiscovery:
                          type: boolean
                        chapAuthSession:
                          type: boolean
                        fsType:
                          type: string
                        initiatorName:
                          type: string
                        iqn:
                          type: string
                        iscsiInterface:
                          type: string
                        lun:
                          format: int32
                          type: integer
                        portals:
                          items:
                            type: string
                          type: array
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        targetPortal:
                          type: string
                      required:
                      - iqn
                      - lun
                      - targetPortal
                      type: object
                    name:
                      type: string
                    nfs:
                      properties:
                        path:
                          type: string
                        readOnly:
                          type: boolean
                        server:
                          type: string
                      required:
                      - path
                      - server
                      type: object
                    persistentVolumeClaim:
                      properties:
                        claimName:
                          type: string
                        readOnly:
                          type: boolean
                      required:
                      - claimName
                      type: object
                    photonPersistentDisk:
                      properties:
                        fsType:
                          type: string
                        pdID:
                          type: string
                      required:
                      - pdID
                      type: object
                    portworxVolume:
                      properties:
                        fsType:
                          type: string
                        readOnly:
                          type: boolean
                        volumeID:
                          type: string
                      required:
                      - volumeID
                      type: object
                    projected:
                      properties:
                        defaultMode:
                          format: int32
                          type: integer
                        defaultUser:
                          format: int64
                          type: integer
                        sources:
                          items:
                            properties:
                              clusterTrustBundle:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                  path:
                                    type: string
                                  signerName:
                                    type: string
                                  user:
                                    format: int64
                                    type: integer
                                required:
                                - path
                                type: object
                              configMap:
                                properties:
                                  items:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        mode:
                                          format: int32
                                          type: integer
                                        path:
                                          type: string
                                        user:
                                          format: int64
                                          type: integer
                                      required:
                                      - key
                                      - path
                                      type: object
                                    type: array
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                type: object
                                x-kubernetes-map-type: atomic
                              downwardAPI:
                                properties:
                                  items:
                                    items:
                                      properties:
                                        fieldRef:
                                          properties:
                                            apiVersion:
                                              type: string
                                            fieldPath:
                                              type: string
                                          required:
                                          - fieldPath
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        mode:
                                          format: int32
                                          type: integer
                                        path:
                                          type: string
                                        resourceFieldRef:
                                          properties:
                                            containerName:
                                              type: string
                                            divisor:
                                              pattern: >-
                                                ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                              x-kubernetes-int-or-string: true
                                            resource:
                                              type: string
                                          required:
                                          - resource
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        user:
                                          format: int64
                                          type: integer
                                      required:
                                      - path
                                      type: object
                                    type: array
                                type: object
                              podCertificate:
                                properties:
                                  certificateChainPath:
                                    type: string
                                  credentialBundlePath:
                                    type: string
                                  keyPath:
                                    type: string
                                  keyType:
                                    type: string
                                  maxExpirationSeconds:
                                    format: int32
                                    type: integer
                                  signerName:
                                    type: string
                                  user:
                                    format: int64
                                    type: integer
                                  userAnnotations:
                                    additionalProperties:
                                      type: string
                                    type: object
                                required:
                                - keyType
                                - signerName
                                type: object
                              secret:
                                properties:
                                  items:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        mode:
                                          format: int32
                                          type: integer
                                        path:
                                          type: string
                                        user:
                                          format: int64
                                          type: integer
                                      required:
                                      - key
                                      - path
                                      type: object
                                    type: array
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                type: object
                                x-kubernetes-map-type: atomic
                              serviceAccountToken:
                                properties:
                                  audience:
                                    type: string
                                  expirationSeconds:
                                    format: int64
                                    type: integer
                                  path:
                                    type: string
                                  user:
                                    format: int64
                                    type: integer
                                required:
                                - path
                                type: object
                            type: object
                          type: array
                      type: object
                    quobyte:
                      properties:
                        group:
                          type: string
                        readOnly:
                          type: boolean
                        registry:
                          type: string
                        tenant:
                          type: string
                        user:
                          type: string
                        volume:
                          type: string
                      required:
                      - registry
                      - volume
                      type: object
                    rbd:
                      properties:
                        fsType:
                          type: string
                        image:
                          type: string
                        keyring:
                          type: string
                        monitors:
                          items:
                            type: string
                          type: array
                        pool:
                          type: string
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        user:
                          type: string
                      required:
                      - image
                      - monitors
                      type: object
                    scaleIO:
                      properties:
                        fsType:
                          type: string
                        gateway:
                          type: string
                        protectionDomain:
                          type: string
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        sslEnabled:
                          type: boolean
                        storageMode:
                          type: string
                        storagePool:
                          type: string
                        system:
                          type: string
                        volumeName:
                          type: string
                      required:
                      - gateway
                      - secretRef
                      - system
                      type: object
                    secret:
                      properties:
                        defaultMode:
                          format: int32
                          type: integer
                        defaultUser:
                          format: int64
                          type: integer
                        items:
                          items:
                            properties:
                              key:
                                type: string
                              mode:
                                format: int32
                                type: integer
                              path:
                                type: string
                              user:
                                format: int64
                                type: integer
                            required:
                            - key
                            - path
                            type: object
                          type: array
                        optional:
                          type: boolean
                        secretName:
                          type: string
                      type: object
                    storageos:
                      properties:
                        fsType:
                          type: string
                        readOnly:
                          type: boolean
                        secretRef:
                          properties:
                            name:
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        volumeName:
                          type: string
                        volumeNamespace:
                          type: string
                      type: object
                    vsphereVolume:
                      properties:
                        fsType:
                          type: string
                        storagePolicyID:
                          type: string
                        storagePolicyName:
                          type: string
                        volumePath:
                          type: string
                      required:
                      - volumePath
                      type: object
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            required:
            - applicationImage
            type: object
          status:
            default:
              observedGeneration: -1
            description: What the operator last saw and did.
            properties:
              binding:
                description: The Secret that publishes a bindable app's address.
                properties:
                  name:
                    type: string
                type: object
                x-kubernetes-map-type: atomic
              certificate:
                description: The certificate that the pods are given.
                properties:
                  apiVersion:
                    description: The cert-manager API version that it is written in.
                    type: string
                  issuer:
                    description: The issuer that signs it.
                    type: string
                  name:
                    description: Name of the Certificate, if there is one.
                    type: string
                  notAfter:
                    description: When the first certificate of the chain expires.
                    format: date-time
                    type: string
                  podsNotAfter:
                    description: >-
                      When an older certificate expires that some pods still serve. It is absent once
                      they have been replaced.
                    format: date-time
                    type: string
                  root:
                    description: The ID of the root above the certificate that new pods get.
                    type: string
                  secretName:
                    description: The Secret that the pods mount. A member's pods mount a copy of it.
                    type: string
                type: object
              conditions:
                description: "`Ready` is true once this generation has rolled out. `Reconciled` and `ResourcesReady` say which half is missing. `Stalled` is present when only a person can help, and `Warning` when something deserves a look."
                items:
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    lastUpdateTime:
                      description: When the condition was last written.
                      format: date-time
                      type: string
                    message:
                      description: The cause, and what to do about it.
                      type: string
                    observedGeneration:
                      description: The generation that the condition describes.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as one word for programs to match.
                      type: string
                    status:
                      description: "`True`, `False` or `Unknown`."
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  type: object
                type: array
              connections:
                description: >-
                  The state of each entry in `spec.connections`, and of each caller that a
                  namespace's entry admits.
                items:
                  properties:
                    direction:
                      description: "`to` for a callee, and `from` for a caller."
                      type: string
                    message:
                      description: >-
                        Why it is not live, and what to do about it. For a live one, why mutual TLS
                        would fail.
                      type: string
                    name:
                      description: The peer's name. It is absent for an entry that admits a whole namespace.
                      type: string
                    namespace:
                      description: The peer's namespace.
                      type: string
                    state:
                      description: "`Live` once both sides agree. Until then a callee is `AwaitingConsent`, `AwaitingRoot` or `AwaitingTrust`, and a caller is `Allowed` or `AwaitingTrust`. A callee that was live and has gone is `Lost`, and one whose new address the pod template lacks is `Moved`. A peer in a namespace that the operator does not watch, or cannot list, is `Unwatched`. `Unverifiable` means that one side would refuse the other's certificate."
                      type: string
                    url:
                      description: The callee's address, which the operator puts in the pod template.
                      type: string
                  type: object
                type: array
              endpoints:
                description: Addresses at which an exposed app is reached.
                items:
                  properties:
                    name:
                      description: Name of the endpoint.
                      type: string
                    scope:
                      description: "`External` or `Internal`."
                      type: string
                    type:
                      description: What answers there.
                      type: string
                    uri:
                      description: The address.
                      type: string
                  type: object
                type: array
              imageReference:
                description: The image in use, after any image stream lookup.
                type: string
              lastRun:
                description: The latest run that a CronJob's schedule has started.
                properties:
                  job:
                    description: Name of its Job.
                    type: string
                  message:
                    description: Why it failed.
                    type: string
                  result:
                    description: "`Running`, `Succeeded` or `Failed`."
                    type: string
                  scheduleTime:
                    description: When it was due.
                    format: date-time
                    type: string
                type: object
              observedGeneration:
                description: The generation that the conditions describe, or -1 until an operator has looked.
                format: int64
                type: integer
              reconcileInterval:
                description: Seconds until the next retry, where the operator is set to show it.
                format: int32
                type: integer
              references:
                additionalProperties:
                  type: string
                description: Names that the operator remembers between passes, such as `svcCertSecretName`.
                type: object
              replicas:
                description: Number of pods that the workload has.
                format: int32
                type: integer
              rotation:
                description: Present while a root that this member follows is being replaced or dropped.
                properties:
                  authorities:
                    description: What is known of the first ten roots in `roots` and `retiring`.
                    items:
                      properties:
                        id:
                          description: The root's ID.
                          type: string
                        issuer:
                          description: >-
                            The issuer that signs or signed under it. Absent for a root that only a peer
                            uses.
                          type: string
                        subject:
                          description: The name in its certificate.
                          type: string
                      type: object
                    type: array
                  certificates:
                    description: >-
                      Certificates that are no component's, and that keep a root from going. At most
                      five are named.
                    items:
                      properties:
                        name:
                          description: As `namespace/name`.
                          type: string
                        renewalTime:
                          description: >-
                            When cert-manager will renew it. Absent if it will not leave the old root by
                            itself.
                          format: date-time
                          type: string
                      type: object
                    type: array
                  jobs:
                    description: >-
                      This member's Jobs that began before its latest roots or certificate, and hold
                      the phase up.
                    items:
                      type: string
                    type: array
                  message:
                    description: What it waits for.
                    type: string
                  phase:
                    description: "`Trust` while stores gain the new root, `Use` while certificates move to it, and `Retire` while stores drop the old one."
                    type: string
                  retiring:
                    description: IDs of the roots that will go.
                    items:
                      type: string
                    type: array
                  roots:
                    description: IDs of the roots that this member's issuer signs under now.
                    items:
                      type: string
                    type: array
                  since:
                    description: When this member entered the phase.
                    format: date-time
                    type: string
                  waitingFor:
                    description: >-
                      Components that hold the phase up, as `namespace/name`. Of many that share an
                      issuer, one is named.
                    items:
                      type: string
                    type: array
                type: object
              selector:
                description: Label selector of those pods, for autoscalers.
                type: string
              versions:
                description: Versions of what acted on this component.
                properties:
                  reconciled:
                    description: Version of the operator that made the last complete pass.
                    type: string
                type: object
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
