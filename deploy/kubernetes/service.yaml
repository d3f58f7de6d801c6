# For Prometheus to find each replica, those that are not ready too.
apiVersion: v1
kind: Service
metadata:
  name: labelsieve
  labels: { app.kubernetes.io/name: labelsieve }
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: "9464"
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/name: labelsieve }
  ports:
    - { name: metrics, port: 9464, targetPort: metrics }
