apiVersion: apps/v1
kind: Deployment
metadata:
  name: labelsieve
  labels: { app.kubernetes.io/name: labelsieve }
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: labelsieve }
  template:
    metadata:
      labels: { app.kubernetes.io/name: labelsieve }
    spec:
      automountServiceAccountToken: false
      # Service links are named like settings: a Service "labelsieve-metrics" would set LABELSIEVE_METRICS_PORT.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: labelsieve
          image: labelsieve
          args: [run, --config, /etc/labelsieve/labelsieve.yaml]
          envFrom:
            - secretRef: { name: labelsieve, optional: true }
          ports:
            - { name: metrics, containerPort: 9464 }
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 5
            timeoutSeconds: 5
          # For one worker. Each further worker takes another core and its own copy of the pool.
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/labelsieve, readOnly: true }
            - { name: pool, mountPath: /pool, readOnly: true }
      volumes:
        - name: config
          configMap: { name: labelsieve }
        - name: pool
          persistentVolumeClaim: { claimName: labelsieve-pool, readOnly: true }
