version: v2
modules:
  - path: proto
lint:
  use: [STANDARD, COMMENTS]
  # Google's design guide has a Get return the resource itself.
  except: [RPC_RESPONSE_STANDARD_NAME, RPC_REQUEST_RESPONSE_UNIQUE]
breaking:
  use: [FILE]
