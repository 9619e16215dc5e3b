apiVersion: v2
name: runtime-component-operator
description: Turns a RuntimeComponent into a running app with TLS
type: application
# scripts/regenerate keeps both versions equal to the crate's.
version: 0.3.0
appVersion: 0.3.0
keywords: [operator, cert-manager, tls]
annotations:
  artifacthub.io/license: Apache-2.0
  artifacthub.io/operator: "true"
