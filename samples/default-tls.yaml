# The smallest component. The namespace gets a CA of its own, which signs a certificate for the
# Service. The app finds tls.crt, tls.key and ca.crt in $TLS_DIR, and listens on port 8080.
# In every sample, replace the image with your own.
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: default-tls
spec:
  applicationImage: registry.example.com/shop:1.0
