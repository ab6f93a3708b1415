# One server to a node, which players reach at the node's address.
# First put the store's URL, such as rediss://:PASSWORD@HOST:6379, in a file with no newline, and run:
#   kubectl create secret generic arena-store --from-file=url=store-url.txt
apiVersion: apps/v1
kind: Deployment
metadata:
  name: arena
spec:
  selector:
    matchLabels: {app: arena}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0} # so there is room before a server drains; it needs a spare node
  template:
    metadata:
      labels: {app: arena}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "7778"}
    spec:
      terminationGracePeriodSeconds: 40 # 20 s to hand the matches on, and then time to shut down
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      automountServiceAccountToken: false
      containers:
        - name: server
          image: arena
          imagePullPolicy: IfNotPresent
          args: [-advertise, "[$(NODE_IP)]:7777"] # an IPv6 address needs the brackets
          env:
            - name: STORE_URL
              valueFrom:
                secretKeyRef: {name: arena-store, key: url}
            - name: NODE_IP # if players are outside the cluster's network, put the node's public address here
              valueFrom:
                fieldRef: {fieldPath: status.hostIP}
          ports:
            - {name: game, protocol: UDP, containerPort: 7777, hostPort: 7777}
            - {name: private, containerPort: 7778}
          readinessProbe: # a full server stays ready
            tcpSocket: {port: private}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources: # the fleet's load is a share of this limit
            limits: {cpu: "2", memory: 512Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: arena
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: arena}
---
# It needs an adapter that serves takt_fleet_load as a metric of each pod.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: arena
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: arena}
  minReplicas: 4 # so that the others can take one's matches: 0.6 × 4/3 is MaxLoad
  maxReplicas: 100
  metrics:
    - type: Pods
      pods:
        metric: {name: takt_fleet_load}
        target: {type: AverageValue, averageValue: 600m}
  behavior:
    scaleDown:
      policies:
        - {type: Pods, value: 1, periodSeconds: 60}
