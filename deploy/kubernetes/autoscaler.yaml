# Needs a custom metrics adapter, such as prometheus-adapter, that serves each pod's sum of labelsieve_lag_records.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: labelsieve
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: labelsieve }
  minReplicas: 2
  # No more than the input's partitions divided by workers: further replicas would sit idle.
  maxReplicas: 6
  metrics:
    - type: Pods
      pods:
        metric: { name: labelsieve_lag_records }
        target: { type: AverageValue, averageValue: 100k }
  # Each change of size pauses the group for a rebalance.
  behavior:
    scaleUp: { stabilizationWindowSeconds: 120 }
    scaleDown:
      stabilizationWindowSeconds: 900
      policies: [{ type: Pods, value: 1, periodSeconds: 300 }]
