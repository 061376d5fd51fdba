# One image holds the gateway and the operator.
image:
  repository: "" # Required: where you pushed or loaded it.
  tag: "" # Default: the chart's appVersion.
  pullPolicy: IfNotPresent
  pullSecrets: [] # Such as [{name: registry-login}].

# Replaces the name that all objects start with.
fullnameOverride: ""

# On OpenShift the bundled servers run as the user that the cluster assigns. `auto` asks the cluster.
openshift: auto

operator:
  replicas: 1 # Further ones wait on standby.
  # Namespaces, besides the release's, in which it may run a PackageGateway.
  gatewayNamespaces: []
  # PackageGateways of your own whose Secret <name>-generated it may update.
  gatewayNames: []
  logLevel: info
  resources:
    requests: {cpu: 20m, memory: 64Mi}
    limits: {memory: 512Mi}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

gateway:
  create: true # False installs the operator alone.
  # An empty database gets the baseline as ordinary policies. To keep them in Git instead, set
  # this to false and apply crds/examples/baseline.yaml.
  starterPolicies: true
  # Each pod's memory request and limit, unless spec.resources is given. The gateway sizes its
  # caches to stay within the limit. Give at least 384Mi.
  memory: 512Mi
  # Any field of a PackageGateway: `kubectl explain packagegateway.spec`. Giving
  # `database` or `redis` replaces the bundled server:
  #
  #   database: {urlSecretRef: {name: postgres, key: uri}}
  #   redis: {urlSecretRef: {name: redis, key: url}}
  #   ingress: {host: packages.example.com, tlsSecretName: packages-tls}
  #   autoscaling: {minReplicas: 2, maxReplicas: 8}
  #   env: [{name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://collector.monitoring:4318"}]
  spec: {}

cache:
  create: true # False leaves the cache to your own CacheSettings, or to the API.
  # Any field of a CacheSettings.
  spec:
    enabled: true
    maxSizeGb: 5

# New pods in a namespace with the label packagegateway.dev/inject=true get the agent as a sidecar.
injection:
  enabled: true
  # Whether it serves namespaces that choose no gateway by label. Only one release in a cluster should.
  default: true
  gatewayName: "" # Among several in one namespace. Default: the chart's.
  # Gives each labelled namespace a service account in the gateway, which trusts that namespace's pods.
  createAccounts: true
  audience: package-gateway-agent # Of the pods' tokens.
  # While no operator answers, Fail refuses those namespaces' new pods. Ignore starts them unguarded.
  failurePolicy: Fail
  # Containers that stay as they are.
  skipContainers: [istio-init, istio-validation, istio-proxy, linkerd-init, linkerd-network-validator, linkerd-proxy]
  # The rest is for the agent's container.
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 512Mi}
  env: [] # Such as the company's HTTPS_PROXY and NO_PROXY.
  caBundleRef: {} # {name, key} of a ConfigMap with more CAs, which every labelled namespace must have.

# For evaluation: one pod, no replication, no backup.
postgresql:
  image: docker.io/library/postgres:17
  storage: 10Gi
  storageClassName: ""
  resources:
    requests: {cpu: 100m, memory: 256Mi}

# For evaluation: one pod, no persistence. Pods that stop while PostgreSQL is away
# pass their ledger entries to the others through it.
redis:
  image: docker.io/library/redis:7.2
  resources:
    requests: {cpu: 20m, memory: 32Mi}

# Both need the Prometheus operator's definitions.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
alertRules:
  enabled: false
  labels: {}

# Limits who may connect to the pods. Outgoing connections stay open.
networkPolicy:
  enabled: false
  clients: [] # Peers that may reach the gateway. Empty: anyone.
  monitoring: # Peers that may read metrics. Empty: nobody.
    - namespaceSelector: {}
