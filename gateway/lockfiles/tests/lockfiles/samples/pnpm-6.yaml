lockfileVersion: '6.0'
packages:
  /@acme/plain@1.0.0(@types/node@20.0.0)(react@18.2.0):
    resolution: {integrity: sha512-AAAA}
  /real_name@2.0.0(patch_hash=abc):
    resolution: {integrity: sha512-AAAA}
  file:vendor/folder:
    resolution: {directory: vendor/folder, type: directory}
    name: folder
