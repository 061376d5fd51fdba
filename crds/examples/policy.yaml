apiVersion: packagegateway.dev/v1alpha1
kind: Policy
metadata:
  name: no-critical
spec:
  decision: BLOCK
  priority: 10
  conditions: {cvssMin: 9.0}
---
# Records what it would have blocked, and blocks nothing yet.
apiVersion: packagegateway.dev/v1alpha1
kind: Policy
metadata:
  name: new-install-scripts
spec:
  decision: BLOCK
  mode: monitor
  ecosystems: [npm]
  repositories: [default]
  conditions:
    allOf:
      - youngerThan: 7d
      - installScripts: added
