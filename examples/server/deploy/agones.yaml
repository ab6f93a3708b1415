# Apply peers.yaml too. allocation.yaml asks for a room.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: arena
spec:
  replicas: 2
  scheduling: Packed
  template:
    spec:
      ports:
        - {name: game, containerPort: 7777}
      counters:
        rooms: {count: 0, capacity: 500} # what the autoscaler expects of a new server
      health: {initialDelaySeconds: 5, periodSeconds: 5, failureThreshold: 3}
      eviction: {safe: Always} # its matches move when it is evicted
      template:
        metadata:
          labels: {app: arena}
          annotations: {prometheus.io/scrape: "true", prometheus.io/port: "7778"}
        spec:
          terminationGracePeriodSeconds: 30 # beyond -drain
          containers:
            - name: server
              image: arena
              imagePullPolicy: IfNotPresent
              args: [-agones, "500", -peer, "http://arena-peers:7778"]
              resources: # the fleet's load is a share of this limit
                limits: {cpu: "2", memory: 512Mi}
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
      bufferSize: 1000 # one server's matches, and those that start while another server does
      maxCapacity: 50000
  sync:
    type: FixedInterval
    fixedInterval: {seconds: 10}
