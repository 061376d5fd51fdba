lockfileVersion: 5.4
dependencies:
  member: link:../member
  nick: /real_name/2.0.0
packages:
  /@acme/plain/1.0.0_react@18.2.0+@types+node@20.0.0:
    resolution: &shared {integrity: sha512-AAAA}
  /real_name/2.0.0:
    resolution: *shared
  registry.example/@acme/other/3.0.0:
    resolution: {tarball: 'https://registry.example/@acme/other/-/other-3.0.0.tgz'}
    name: '@acme/other'
    version: 3.0.0
  github.com/acme/cloned/0123abc:
    resolution: {tarball: 'https://codeload.github.com/acme/cloned/tar.gz/0123abc'}
    name: cloned
    version: 1.0.0
  '@files.example/a.tgz':
    resolution: {tarball: 'https://files.example/a.tgz'}
    name: archived
    version: 1.0.0
