version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    # Imports run down the list in docs/architecture.md, never up.
    depguard:
      rules:
        routing:
          files: ["${base-path}/routing/**", "!$test"]
          deny:
            - { pkg: github.com/heddle-sm/heddle/fabric, desc: routing is the bottom layer }
            - { pkg: os, desc: routing does no I/O }
            - { pkg: net, desc: routing does no I/O }
        mad:
          files: ["${base-path}/fabric/internal/mad/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/heddle-sm/heddle/fabric/internal/mad]
        files:
          files: ["${base-path}/fabric/files/**", "!$test"]
          deny:
            - { pkg: github.com/heddle-sm/heddle/fabric/internal/mad, desc: a file format depends on no wire format }
        subnet:
          files: ["${base-path}/fabric/internal/subnet/**", "!$test"]
          deny:
            - { pkg: github.com/heddle-sm/heddle/fabric/internal/partition, desc: the model holds no policy }
            - { pkg: github.com/heddle-sm/heddle/fabric/internal/plan, desc: the model holds no policy }
        above-the-seam:
          files:
            - "${base-path}/fabric/engine/**"
            - "${base-path}/fabric/internal/{counters,diagnose,discovery,election,lids,looptest,partition,plan,reconcile,subnet,verify}/**"
            - "!$test"
          deny:
            - { pkg: github.com/heddle-sm/heddle/fabric/internal/mad, desc: only a wire format knows a layout }
            - { pkg: github.com/heddle-sm/heddle/fabric/internal/smp, desc: only a wire format sends MADs }
        verify:
          files: ["${base-path}/fabric/internal/verify/**", "!$test"]
          deny:
            - { pkg: github.com/heddle-sm/heddle/fabric/internal/partition, desc: a check does not use the code that it judges }
            - { pkg: github.com/heddle-sm/heddle/fabric/internal/lids, desc: a check does not use the code that it judges }
        below-engine:
          files: ["${base-path}/fabric/**", "!${base-path}/fabric/engine/**", "!$test"]
          deny:
            - { pkg: github.com/heddle-sm/heddle/fabric/engine, desc: the engine is the top of fabric }
        below-store:
          files: ["${base-path}/routing/**", "${base-path}/fabric/**", "!$test"]
          deny:
            - { pkg: github.com/heddle-sm/heddle/store, desc: the engine declares the storage it needs }
        below-server:
          files: ["${base-path}/routing/**", "${base-path}/fabric/**", "${base-path}/store/**", "!$test"]
          deny:
            - { pkg: github.com/heddle-sm/heddle/server, desc: imports run downwards }
            - { pkg: github.com/heddle-sm/heddle/api, desc: only the server and its clients know the API }
        store:
          files: ["${base-path}/store/**", "!$test"]
          deny:
            - { pkg: github.com/heddle-sm/heddle/fabric/engine, desc: "the store knows the fabric's types, not the engine" }
  exclusions:
    presets: [std-error-handling]
    rules:
      # Accessors carry the specification's field names, which a comment would only repeat.
      - { path: fabric/internal/mad/, linters: [revive], text: "^exported:" }

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/heddle-sm/heddle]
