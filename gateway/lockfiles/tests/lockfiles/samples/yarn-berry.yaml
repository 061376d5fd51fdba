# Written by Yarn.

__metadata:
  version: 8
  cacheKey: 10c0

"@acme/plain@npm:^1.0.0":
  version: 1.0.0
  resolution: "@acme/plain@npm:1.0.0::__archiveUrl=https%3A%2F%2Fregistry.example%2FSECRET%2Fplain.tgz"
"app@workspace:.":
  resolution: "app@workspace:."
"member@workspace:packages/member":
  resolution: "member@workspace:packages/member"
? "nick@npm:real@^2, real@npm:^2.0.0"
:
  resolution: "real@npm:2.0.0"
"mended@patch:mended@npm%3A^3#optional!builtin<compat/mended>":
  resolution: "mended@patch:mended@npm%3A3.0.0#optional!builtin<compat/mended>::version=3.0.0&hash=abc"
"cloned@acme/cloned":
  resolution: "cloned@https://git.example/acme/cloned.git#commit=0123abc"
"archived@https://files.example/a.tgz":
  resolution: "archived@https://files.example/a.tgz"
"made@exec:./make.js::locator=app%40workspace%3A.":
  resolution: "made@exec:./make.js#./make.js::hash=abc"
