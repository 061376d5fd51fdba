---
lockfileVersion: '9.0'
packages:
  tool@1.0.0:
    resolution: {integrity: sha512-AAAA}
---
lockfileVersion: '9.0'
importers:
  .:
    dependencies:
      member:
        specifier: workspace:*
        version: link:packages/member
  packages/member: {}
packages:
  '@acme/plain@1.0.0':
    resolution: {integrity: sha512-AAAA, tarball: https://registry.example/download/plain/1.0.0}
  archived@https://user:SECRET@files.example/a.tgz:
    resolution: {tarball: https://user:SECRET@files.example/a.tgz}
    version: 1.0.0
  cloned@git+https://git.example/cloned.git#0123abc:
    resolution: {commit: 0123abc, repo: https://git.example/cloned.git, type: git}
    version: 1.0.0
  packed@file:vendor/packed.tgz:
    resolution: {tarball: file:vendor/packed.tgz}
  node@runtime:22.0.0:
    resolution: {type: variations, variants: []}
snapshots:
  '@acme/plain@1.0.0(react@18.2.0)': {}
