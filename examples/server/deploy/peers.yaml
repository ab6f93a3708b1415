# What both kubernetes.yaml and agones.yaml need. A server that stops sends its matches to this
# Service, which leads to the others: a pod that is being deleted is no longer behind it.
apiVersion: v1
kind: Service
metadata:
  name: arena-peers
spec:
  selector: {app: arena}
  ports:
    - {name: private, port: 7778}
---
# Whoever reaches the private port can give a server matches.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: arena
spec:
  podSelector:
    matchLabels: {app: arena}
  ingress:
    - ports:
        - {protocol: UDP, port: 7777}
    - ports:
        - {protocol: TCP, port: 7778}
      from:
        - podSelector:
            matchLabels: {app: arena}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
