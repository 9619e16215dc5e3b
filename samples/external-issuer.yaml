# An issuer from outside cert-manager's own API group, here AWS Private CA. The operator only passes
# the reference on. The app waits until that issuer's controller has signed.
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: external-issuer
spec:
  applicationImage: registry.example.com/shop:1.0
  service:
    port: 8443
    certificate:
      issuerRef:
        group: awspca.cert-manager.io
        kind: AWSPCAClusterIssuer
        name: company-ca
      usages: [server auth, client auth]
