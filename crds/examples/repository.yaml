apiVersion: v1
kind: Secret
metadata:
  name: npm-internal
stringData:
  token: replace-me
---
# Your own registry. No public remote is ever asked for a name under @acme.
apiVersion: packagegateway.dev/v1alpha1
kind: Repository
metadata:
  name: internal
spec:
  ecosystem: npm
  type: remote
  visibility: internal
  url: https://registry.example/npm/
  secretRef: {name: npm-internal}
  reservedNamespaces: ["@acme/*"]
---
# One address for both: /npm/all/.
apiVersion: packagegateway.dev/v1alpha1
kind: Repository
metadata:
  name: npm-all
spec:
  ecosystem: npm
  key: all
  type: virtual
  members: [internal, default]
