apiVersion: v2
name: package-gateway
description: A firewall between package managers and registries, and the operator that runs it.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [supply-chain, security, registry, proxy, operator]
