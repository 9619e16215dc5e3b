# A certificate that you supply, with no need for cert-manager. The app waits for the Secret, and
# restarts when its content changes:
#   kubectl create secret tls shop-tls --cert=tls.crt --key=tls.key
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: own-secret
spec:
  applicationImage: registry.example.com/shop:1.0
  service:
    port: 8443
    certificateSecretRef: shop-tls
