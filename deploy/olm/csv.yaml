# The written part of the ClusterServiceVersion. scripts/regenerate adds the name, version, icon, examples,
# permissions and Deployment, gives each owned CRD one entry per served version, and writes bundle/manifests.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  annotations:
    capabilities: Basic Install
    categories: Application Runtime
    description: Turns a RuntimeComponent into a running app with TLS.
    operatorframework.io/suggested-namespace: runtime-component-operator
  labels:
    operatorframework.io/arch.amd64: supported
    operatorframework.io/os.linux: supported
spec:
  displayName: Runtime Component (Rust)
  description: |
    Name an image in a `RuntimeComponent`, and this operator gets it a certificate, runs it, and puts a Service
    and a NetworkPolicy around it. It rolls the pods when the certificate is renewed. Autoscaling, storage,
    monitoring and exposure through an Ingress, a Route or a Gateway are fields of the same object.

    It is an independent implementation of the `rc.app.stacks` API, compatible with the Go Runtime Component
    Operator and not affiliated with it. Both own the same CRDs, so remove that operator's subscription and
    ClusterServiceVersion first. Its CRDs and your apps stay.

    Certificates come from cert-manager, from OpenShift's service CA or from a Secret of your own. cert-manager
    may be installed, upgraded or removed while the operator runs.
  keywords: [application, runtime, cert-manager, tls]
  maturity: alpha
  minKubeVersion: 1.19.0
  provider:
    name: The runtime-component-rs project
  installModes:
    - { type: OwnNamespace, supported: true }
    - { type: SingleNamespace, supported: true }
    - { type: MultiNamespace, supported: true }
    - { type: AllNamespaces, supported: true }
  # cert-manager is not listed as required: OLM would need one version of its API, and any will do.
  customresourcedefinitions:
    owned:
      - name: runtimecomponents.rc.app.stacks
        kind: RuntimeComponent
        displayName: Runtime Component
        description: An app, with its workload, Service, certificate and exposure.
        resources:
          - { kind: Deployment, version: v1, name: "" }
          - { kind: StatefulSet, version: v1, name: "" }
          - { kind: Service, version: v1, name: "" }
          - { kind: ServiceAccount, version: v1, name: "" }
          - { kind: NetworkPolicy, version: v1, name: "" }
          - { kind: Ingress, version: v1, name: "" }
          - { kind: HorizontalPodAutoscaler, version: v2, name: "" }
        # Each takes its description from the CRD, and is left out of a version that lacks the field.
        specDescriptors:
          - path: applicationImage
            displayName: Image
            x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:text"]
          - path: replicas
            displayName: Replicas
            x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:podCount"]
          - path: service.port
            displayName: Port
            x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:number"]
          - path: expose
            displayName: Expose
            x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:booleanSwitch"]
          - path: manageTLS
            displayName: Manage TLS
            x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:booleanSwitch"]
          - path: service.certificateSecretRef
            displayName: Own certificate
            x-descriptors: ["urn:alm:descriptor:io.kubernetes:Secret"]
          - path: pullPolicy
            displayName: Pull policy
            x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:imagePullPolicy"]
          - path: resources
            displayName: Resources
            x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:resourceRequirements"]
          - path: suspend
            displayName: Suspend
            x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:booleanSwitch"]
        statusDescriptors:
          - &conditions
            path: conditions
            displayName: Conditions
            x-descriptors: ["urn:alm:descriptor:io.kubernetes.conditions"]
          - path: imageReference
            displayName: Image in use
            x-descriptors: ["urn:alm:descriptor:text"]
      - name: runtimeoperations.rc.app.stacks
        kind: RuntimeOperation
        displayName: Runtime Operation
        description: A command to run once in a pod.
        resources:
          - { kind: Pod, version: v1, name: "" }
        specDescriptors:
          - path: podName
            displayName: Pod
            x-descriptors: ["urn:alm:descriptor:io.kubernetes:Pod"]
          - path: containerName
            displayName: Container
            x-descriptors: ["urn:alm:descriptor:com.tectonic.ui:text"]
          - path: command
            displayName: Command
        statusDescriptors:
          - *conditions
