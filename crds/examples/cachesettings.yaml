# A gateway takes one. The chart has its own: set `cache.spec` there, or `cache.create: false`.
apiVersion: packagegateway.dev/v1alpha1
kind: CacheSettings
metadata:
  name: cache
spec:
  enabled: true
  maxSizeGb: 20
  maxIdleDays: 14
