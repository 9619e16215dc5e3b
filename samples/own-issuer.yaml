# A certificate from an issuer that you choose. No namespace CA is made.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: shop-issuer
spec:
  selfSigned: {}
---
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: own-issuer
spec:
  applicationImage: registry.example.com/shop:1.0
  service:
    port: 8443
    certificate:
      issuerRef:
        name: shop-issuer
        kind: Issuer
      duration: 720h # 30 days: there is no unit above hours
      renewBefore: 240h
      privateKey:
        algorithm: ECDSA
        size: 256
