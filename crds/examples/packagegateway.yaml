# A production gateway. The chart makes one of these for you; write your own to run
# it with `gateway.create: false`. The Secret `connections` must exist beside it.
apiVersion: packagegateway.dev/v1alpha1
kind: PackageGateway
metadata:
  name: packages
spec:
  database:
    urlSecretRef: {name: connections, key: database-url}
  redis:
    urlSecretRef: {name: connections, key: redis-url}
  admin:
    email: security@example.com
  replicas: 3
  ingress:
    host: packages.example.com
    tlsSecretName: packages-tls
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {memory: 2Gi}
  teams:
    namespaceSelector:
      matchLabels: {packagegateway.dev/team: "true"}
