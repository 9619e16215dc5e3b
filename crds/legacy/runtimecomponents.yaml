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
  name: runtimecomponents.app.stacks
spec:
  group: app.stacks
  names:
    kind: RuntimeComponent
    listKind: RuntimeComponentList
    plural: runtimecomponents
    singular: runtimecomponent
  preserveUnknownFields: false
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
      name: Reason
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Reconciled')].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='DependenciesSatisfied')].status
      name: DependenciesSatisfied
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.reason!='ApplicationNotReconciled')].reason
      name: ReadyReason
      type: string
    - jsonPath: .status.certificate.notAfter
      name: Expires
      type: string
    name: v1beta1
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
                description: Where the pods are scheduled.
                properties:
                  architecture:
                    description: Processor architectures that the image runs on, most preferred first.
                    items:
                      type: string
                    type: array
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
                description: Image of the `app` container. On OpenShift it may also name an image stream tag.
                type: string
              applicationName:
                description: >-
                  Value of the `app.kubernetes.io/part-of` label. Defaults to the component's own
                  label of that name, then to its name.
                type: string
              architecture:
                description: Older form of `affinity.architecture`, over which it wins.
                items:
                  type: string
                type: array
              autoscaling:
                description: Scales the workload with a HorizontalPodAutoscaler.
                properties:
                  maxReplicas:
                    description: The most pods to run. Needed.
                    format: int32
                    minimum: 1
                    type: integer
                  minReplicas:
                    description: The fewest pods to run. Defaults to 1.
                    format: int32
                    type: integer
                  targetCPUUtilizationPercentage:
                    description: Average CPU use to aim for, as a percentage of the request.
                    format: int32
                    type: integer
                type: object
              bindings:
                description: Publishes the app's address, or gives the app a Secret's keys as variables.
                properties:
                  autoDetect:
                    description: "Not supported: a component that sets it to true is refused."
                    type: boolean
                  embedded:
                    description: "Not supported: a component that sets it is refused."
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  expose:
                    description: Publishes the app's address for others to bind to.
                    properties:
                      enabled:
                        description: Writes the Secret `<name>-expose-binding`.
                        type: boolean
                    type: object
                  resourceRef:
                    description: >-
                      A Secret whose keys all become variables of the app. The first pods wait for
                      it, and a change to its content restarts them.
                    type: string
                type: object
              createAppDefinition:
                description: >-
                  Once asked for Application Navigator's labels. Setting it to true gives a
                  warning.
                type: boolean
              createKnativeService:
                description: Runs the app as a Knative Service, in place of a workload and a Service.
                type: boolean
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
              initContainers:
                description: Containers that run before the app.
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
                            type: string
                        required:
                        - containerPort
                        type: object
                      type: array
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
                        limits:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          type: object
                        requests:
                          additionalProperties:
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
                    workingDir:
                      type: string
                  required:
                  - name
                  type: object
                type: array
              livenessProbe:
                description: Restarts the container when it fails. Used as written, with no defaults.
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
                          type: string
                        metricRelabelings:
                          description: Rewrites or drops samples after the scrape.
                          items:
                            properties:
                              action:
                                description: What the rule does. Defaults to `replace`.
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
                                  type: string
                                minVersion:
                                  description: The oldest protocol version to accept.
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
                          type: string
                        relabelings:
                          description: Rewrites the target's labels before the scrape.
                          items:
                            properties:
                              action:
                                description: What the rule does. Defaults to `replace`.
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
                          type: string
                        scrapeTimeout:
                          description: Time after which a scrape counts as failed.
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
                              type: string
                            minVersion:
                              description: The oldest protocol version to accept.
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
              pullPolicy:
                description: "When to pull the image: `Always`, `IfNotPresent` (the default) or `Never`."
                type: string
              pullSecret:
                description: An image pull Secret for the generated ServiceAccount.
                type: string
              readinessProbe:
                description: Keeps traffic away while it fails. Used as written, with no defaults.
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
              replicas:
                description: Number of pods; not applied under `autoscaling`.
                format: int32
                type: integer
              resourceConstraints:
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
                  limits:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    type: object
                  requests:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    type: object
                type: object
              route:
                description: "How an exposed app is reached: by an Ingress or an OpenShift Route."
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the Ingress or Route.
                    type: object
                  certificate:
                    description: >-
                      If present, an exposed app gets the Certificate `<name>-route-crt` for its
                      public host.
                    properties:
                      commonName:
                        description: The subject's common name. A Service's is always `<name>.<namespace>.svc`.
                        type: string
                      dnsNames:
                        description: Host names that the certificate is valid for. Defaults to the common name.
                        items:
                          type: string
                        type: array
                      duration:
                        description: Lifetime of the certificate; at least `1h`. Defaults to `8760h`.
                        type: string
                      ipAddresses:
                        description: IP addresses that the certificate is valid for.
                        items:
                          type: string
                        type: array
                      isCA:
                        description: Asks for a certificate that can sign others.
                        type: boolean
                      issuerRef:
                        description: >-
                          The issuer that signs the certificate. Defaults to the ClusterIssuer
                          `self-signed`.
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
                      keyAlgorithm:
                        description: The key's algorithm. Defaults to `rsa`.
                        enum:
                        - rsa
                        - ecdsa
                        type: string
                      keyEncoding:
                        description: Format of `tls.key`. Defaults to `pkcs1`.
                        enum:
                        - pkcs1
                        - pkcs8
                        type: string
                      keySize:
                        description: "Size in bits: 2048 to 8192 for RSA; 256, 384 or 521 for ECDSA."
                        format: int64
                        type: integer
                      organization:
                        description: Values of the subject's O attribute.
                        items:
                          type: string
                        type: array
                      renewBefore:
                        description: How long before expiry to renew; at least `5m`. Defaults to `744h`.
                        type: string
                      secretName:
                        description: The Secret to write to. Defaults to `<name>-svc-tls` or `<name>-route-tls`.
                        type: string
                      uriSANs:
                        description: URIs that the certificate is valid for.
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
                    description: Your own TLS Secret for the public host.
                    type: string
                  host:
                    description: The public host name.
                    type: string
                  insecureEdgeTerminationPolicy:
                    description: "What an OpenShift Route does with plain HTTP: `Allow`, `Redirect` or `None`."
                    type: string
                  path:
                    description: The path that leads to the app.
                    type: string
                  termination:
                    description: "Where an OpenShift Route ends TLS: `edge`, `reencrypt` or `passthrough`. If unset, it serves plain HTTP."
                    type: string
                type: object
              service:
                description: The Service in front of the pods, and its certificate.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the Service.
                    type: object
                  certificate:
                    description: >-
                      If present, even as `{}`, the app waits for the Certificate `<name>-svc-crt`
                      and mounts it at `/etc/x509/certs`.
                    properties:
                      commonName:
                        description: The subject's common name. A Service's is always `<name>.<namespace>.svc`.
                        type: string
                      dnsNames:
                        description: Host names that the certificate is valid for. Defaults to the common name.
                        items:
                          type: string
                        type: array
                      duration:
                        description: Lifetime of the certificate; at least `1h`. Defaults to `8760h`.
                        type: string
                      ipAddresses:
                        description: IP addresses that the certificate is valid for.
                        items:
                          type: string
                        type: array
                      isCA:
                        description: Asks for a certificate that can sign others.
                        type: boolean
                      issuerRef:
                        description: >-
                          The issuer that signs the certificate. Defaults to the ClusterIssuer
                          `self-signed`.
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
                      keyAlgorithm:
                        description: The key's algorithm. Defaults to `rsa`.
                        enum:
                        - rsa
                        - ecdsa
                        type: string
                      keyEncoding:
                        description: Format of `tls.key`. Defaults to `pkcs1`.
                        enum:
                        - pkcs1
                        - pkcs8
                        type: string
                      keySize:
                        description: "Size in bits: 2048 to 8192 for RSA; 256, 384 or 521 for ECDSA."
                        format: int64
                        type: integer
                      organization:
                        description: Values of the subject's O attribute.
                        items:
                          type: string
                        type: array
                      renewBefore:
                        description: How long before expiry to renew; at least `5m`. Defaults to `744h`.
                        type: string
                      secretName:
                        description: The Secret to write to. Defaults to `<name>-svc-tls` or `<name>-route-tls`.
                        type: string
                      uriSANs:
                        description: URIs that the certificate is valid for.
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
                    description: Your own TLS Secret to mount. It wins over the one that `certificate` gives.
                    type: string
                  consumes:
                    description: >-
                      The providers whose address and credentials the app gets. The first pods wait
                      for them.
                    items:
                      properties:
                        category:
                          description: The kind of API wanted. Only `openapi` has an effect.
                          type: string
                        mountPath:
                          description: >-
                            Mounts its details as files in `<mountPath>/<namespace>/<name>`. Without this
                            they are variables, such as `<NAMESPACE>_<NAME>_URL`. A namespace that is left out
                            above is left out of both.
                          type: string
                        name:
                          description: The component that offers it.
                          type: string
                        namespace:
                          description: That component's namespace. Defaults to this one's.
                          type: string
                      required:
                      - category
                      - name
                      type: object
                    type: array
                  nodePort:
                    description: The main port's number on every node. If unset or 0, Kubernetes picks one.
                    format: int32
                    maximum: 65535
                    minimum: 0
                    type: integer
                  port:
                    description: The Service's main port. Defaults to 8080.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  portName:
                    description: >-
                      Name of the main port, on the Service and on the container; at most 15
                      characters.
                    type: string
                  ports:
                    description: Further ports of the Service.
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
                          type: string
                        targetPort:
                          x-kubernetes-int-or-string: true
                      required:
                      - port
                      type: object
                    type: array
                  provides:
                    description: >-
                      Publishes the app's address and credentials in the Secret `<namespace>-<name>`.
                      Another namespace may consume it if the component's annotation
                      `service.app.stacks/copied-to-namespaces` lists it.
                    properties:
                      auth:
                        description: The credentials that it expects.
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
                      category:
                        description: The kind of API on offer. Only `openapi` has an effect.
                        type: string
                      context:
                        description: The path that it is served under.
                        type: string
                      protocol:
                        description: The protocol that it speaks. Defaults to `http`.
                        type: string
                    required:
                    - category
                    type: object
                  targetPort:
                    description: The port that the app listens on. Defaults to `port`.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  type:
                    description: "`ClusterIP` (the default), `NodePort` or `LoadBalancer`."
                    type: string
                type: object
              serviceAccountName:
                description: An existing ServiceAccount to use in place of a generated one.
                type: string
              sidecarContainers:
                description: Containers that run beside the app.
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
                            type: string
                        required:
                        - containerPort
                        type: object
                      type: array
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
                        limits:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          type: object
                        requests:
                          additionalProperties:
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
                    workingDir:
                      type: string
                  required:
                  - name
                  type: object
                type: array
              storage:
                description: If present, the app runs as a StatefulSet with a persistent volume for each pod.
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
                                  x-kubernetes-int-or-string: true
                                type: object
                              requests:
                                additionalProperties:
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
                              x-kubernetes-int-or-string: true
                            type: object
                          capacity:
                            additionalProperties:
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
              version:
                description: Value of the `app.kubernetes.io/version` label.
                type: string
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
                                        x-kubernetes-int-or-string: true
                                      type: object
                                    requests:
                                      additionalProperties:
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
              consumedServices:
                additionalProperties:
                  items:
                    type: string
                  type: array
                description: The Secrets of `service.consumes` that the pods can use, by category.
                type: object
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
              resolvedBindings:
                description: The Secret of `bindings.resourceRef`, while it exists.
                items:
                  type: string
                type: array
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
      status: {}
