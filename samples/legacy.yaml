apiVersion: app.stacks/v1beta1
kind: RuntimeComponent
metadata:
  name: ldap
spec:
  applicationImage: osixia/openldap:1.3.0
  service:
    type: ClusterIP
    port: 389
    portName: ldap-port
    certificate: {}     # uses the ClusterIssuer "self-signed"
