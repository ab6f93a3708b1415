# allocation.yaml asks for a room.
# First put the store's URL, such as rediss://:PASSWORD@HOST:6379, in a file with no newline, and run:
#   kubectl create secret generic arena-store --from-file=url=store-url.txt
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: arena
spec:
  replicas: 5
  scheduling: Distributed # Packed could put every server on one node
  allocationOverflow: # an update leaves Allocated servers running, so tell them to go
    labels: {takt/drain: "true"}
  template:
    metadata:
      labels: {takt/drain: "false"}
    spec:
      ports:
        - {name: game, containerPort: 7777}
      counters:
        rooms: {count: 0, capacity: 1333} # what the autoscaler expects of a new server: as many as MaxLoad allows
      health: {initialDelaySeconds: 5, periodSeconds: 5, failureThreshold: 3}
      eviction: {safe: Always} # its matches move when it is evicted
      template:
        metadata:
          labels: {app: arena}
          annotations: {prometheus.io/scrape: "true", prometheus.io/port: "7778"}
        spec:
          terminationGracePeriodSeconds: 40 # 20 s to hand the matches on, and then time to shut down
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          topologySpreadConstraints:
            - topologyKey: kubernetes.io/hostname
              maxSkew: 1
              whenUnsatisfiable: ScheduleAnyway
              labelSelector:
                matchLabels: {app: arena}
          containers:
            - name: server
              image: arena
              imagePullPolicy: IfNotPresent
              args: [-agones, "1333"]
              env:
                - name: STORE_URL
                  valueFrom:
                    secretKeyRef: {name: arena-store, key: url}
              readinessProbe: # so that the disruption budget waits for a replacement
                tcpSocket: {port: 7778}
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
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: arena
spec:
  fleetName: arena
  policy:
    type: Counter
    counter:
      key: rooms
      bufferSize: 6000 # so five servers have room, which ten allocations a second need
      maxCapacity: 100000
  sync:
    type: FixedInterval
    fixedInterval: {seconds: 10}
