# A client that the operator does not run. It never restarts, so its count covers the whole tutorial.
apiVersion: batch/v1
kind: Job
metadata:
  name: visitor
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: visitor
          image: docker.io/library/node:22-slim
          command: [node, /code/visitor.mjs, "https://web.tutorial.svc:8080"]
          volumeMounts:
            - {name: code, mountPath: /code}
            - {name: roots, mountPath: /roots}
          securityContext:
            runAsUser: 1000
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
      volumes:
        - {name: code, configMap: {name: code}}
        - {name: roots, configMap: {name: rco-trust-bundle}}
