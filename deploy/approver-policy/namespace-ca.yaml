# Lets the CAs that the operator generates work under cert-manager's approver-policy. The first policy admits each
# namespace's CA, and the second a component's default names. Its pattern with `*` is for the pods of a StatefulSet.
# A component that sets `usages`, a `subject` or names of its own needs those allowed too.
# The binding names cert-manager's account, because cert-manager makes the requests.
apiVersion: policy.cert-manager.io/v1alpha1
kind: CertificateRequestPolicy
metadata: {name: rco-ca}
spec:
  selector:
    issuerRef: {group: cert-manager.io, kind: Issuer, name: rco-self-signed}
  allowed:
    isCA: true
    commonName: {value: Runtime Component Operator*}
---
apiVersion: policy.cert-manager.io/v1alpha1
kind: CertificateRequestPolicy
metadata: {name: rco-components}
spec:
  selector:
    issuerRef: {group: cert-manager.io, kind: Issuer, name: rco-ca-issuer}
  allowed:
    commonName: {value: "*"}
    dnsNames:
      validations:
        - message: must be a name in the request's own namespace
          rule: >-
            !self.contains('.') || self.matches('^[*][.][^.]+-headless$') ||
            ['', '.svc', '.svc.cluster.local'].exists(end, self.endsWith('.' + cr.namespace + end))
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: rco-policies}
rules:
  - apiGroups: [policy.cert-manager.io]
    resources: [certificaterequestpolicies]
    resourceNames: [rco-ca, rco-components]
    verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: rco-policies}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rco-policies}
subjects:
  - {kind: ServiceAccount, name: cert-manager, namespace: cert-manager}
