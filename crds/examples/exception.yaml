apiVersion: packagegateway.dev/v1alpha1
kind: Exception
metadata:
  name: minimist-for-the-old-build
spec:
  ecosystem: npm
  packageName: minimist
  version: 1.2.5
  policies: [no-critical]
  expiresAt: "2030-01-31T00:00:00Z"
  reason: The old build parses only its own arguments, and is being retired.
