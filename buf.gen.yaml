# Run: go tool -modfile=deploy/tools/buf/go.mod buf generate
version: v2
plugins:
  - local: [go, tool, -modfile=deploy/tools/gen/go.mod, protoc-gen-go]
    out: api
    opt: paths=source_relative
  - local: [go, tool, -modfile=deploy/tools/gen/go.mod, protoc-gen-go-grpc]
    out: api
    opt: paths=source_relative
  - local: [go, tool, -modfile=deploy/tools/gen/go.mod, protoc-gen-grpc-gateway]
    out: api
    opt: [paths=source_relative, grpc_api_configuration=proto/http.yaml]
  - local: [go, tool, -modfile=deploy/tools/gen/go.mod, protoc-gen-openapiv2]
    out: api/heddle/v1
    strategy: all
    opt:
      - grpc_api_configuration=proto/http.yaml
      - openapi_configuration=proto/openapi.yaml
      - allow_merge=true
      - merge_file_name=heddle
  - local: [go, tool, -modfile=deploy/tools/doc/go.mod, protoc-gen-doc]
    out: docs
    strategy: all
    opt: deploy/tools/doc/reference.tmpl,reference.md
