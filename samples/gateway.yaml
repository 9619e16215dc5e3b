# A Gateway API HTTPRoute in place of an Ingress. A BackendTLSPolicy has the gateway verify the app
# against the namespace's trust bundle.
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: gateway
spec:
  applicationImage: registry.example.com/shop:1.0
  expose: true
  route:
    host: shop.example.com
    parentRefs:
      - name: public
        namespace: gateways
        sectionName: https
