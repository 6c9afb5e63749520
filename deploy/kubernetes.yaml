# One replica with the in-process queue. For more, add REDIS_URL to the Secret first.
#   kubectl create secret generic ray-review --from-env-file=.env
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ray-review
spec:
  replicas: 1
  # Two replicas that share no queue could both post a comment.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: ray-review}
  template:
    metadata:
      labels: {app.kubernetes.io/name: ray-review}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: ray-review
          image: ray-review:0.2.0 # a release's image, or your own build of the Dockerfile
          envFrom:
            - secretRef: {name: ray-review}
          env:
            - {name: HOST, value: 0.0.0.0}
            - {name: PORT, value: "3000"}
            - {name: METRICS_PORT, value: "9464"}
          ports:
            - {name: http, containerPort: 3000}
            - {name: metrics, containerPort: 9464}
          livenessProbe:
            httpGet: {path: /ping, port: http}
          readinessProbe:
            httpGet: {path: /ready, port: http}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: rendering, mountPath: /tmp}
      volumes:
        - name: rendering
          emptyDir: {sizeLimit: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: ray-review
spec:
  selector: {app.kubernetes.io/name: ray-review}
  ports:
    - {name: http, port: 80, targetPort: http}
