# Runs a command once in a pod of stateful.yaml. There is no shell: each item is one argument.
apiVersion: rc.app.stacks/v1
kind: RuntimeOperation
metadata:
  name: mark-backup
spec:
  podName: stateful-0
  command: [touch, /data/backup-wanted]
