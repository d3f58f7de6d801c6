# A training job writes the pool here, and every replica reads it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: labelsieve-pool
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 1Gi }
