# Every way in which our children are meant to differ from those of the Go operator 1.6.2, besides our
# bookkeeping annotations. docs/migrating.md sends users here. A row allows the differences whose
# object and path contain its words, and must match at least one.

# An edit of the ServiceAccount restarts no pod.
- {path: /containers/0/env/SA_RESOURCE_VERSION}
# A stopping pod drains, and a new one that is called is not ready before it listens.
- {path: /lifecycle/preStop/sleep/seconds}
- {path: /template/spec/terminationGracePeriodSeconds}
- {object: Deployment network, path: /containers/0/startupProbe/}
# Explicit, because cert-manager's default has changed.
- {object: Certificate, path: /spec/privateKey/rotationPolicy}
# We tell a changed CA by the certificate's signer, and never delete a Secret.
- {object: Certificate, path: /spec/secretTemplate/annotations/rc.app.stacks/cm-issuer-version}
# 2160h0m0s against 2160h.
- {object: Certificate, path: /spec/duration}
# Deployment tools are told to leave a StatefulSet's claims.
- {object: StatefulSet, path: /spec/volumeClaimTemplates/0/metadata/annotations}
# Ours alone.
- {object: ConfigMap rco-trust-bundle}
# The container is called "app" under every kind of workload.
- {object: Knative Service, path: /containers/0/name}
# HTTPS against https, which older releases of the Prometheus Operator insist on.
- {object: ServiceMonitor, path: /spec/endpoints/0/scheme}
# The roots against the leaf, which a renewal replaces before the pods have it.
- {object: ServiceMonitor, path: /spec/endpoints/0/tlsConfig/ca}
# Empty against absent, which mean the same.
- {object: ServiceMonitor, path: /spec/namespaceSelector}

# Callers from outside and Prometheus are admitted.
- {object: NetworkPolicy, path: /spec/ingress/1/}
- {object: NetworkPolicy network, path: /spec/ingress/2/}

# The bookkeeping of deployment tools is not copied.
- {object: divergent, path: /annotations/argocd.argoproj.io/}
# A default probe goes to the container's port.
- {object: Deployment divergent, path: /readinessProbe/httpGet/port}
# Fields that the Go operator ignores.
- {object: Service divergent, path: /spec/ports/1/protocol}
- {object: Service divergent, path: /spec/ports/1/appProtocol}
- {object: NetworkPolicy divergent, path: /ports/1/protocol}
- {object: ServiceMonitor divergent, path: /spec/endpoints/1/}
