# deploy/package.sh sets the variables, and runs this from the top of the checkout.
name: heddle
version: ${VERSION}
arch: ${ARCH}
section: net
maintainer: The Heddle authors
homepage: https://github.com/heddle-sm/heddle
description: |-
  InfiniBand subnet manager with a gRPC and REST API
  Heddle discovers a fabric, assigns LIDs, routes it, and verifies every
  forwarding table before writing it. The service is not started on install.
contents:
  - { src: "${STAGE}/heddle", dst: /usr/bin/heddle, expand: true }
  - { src: "${STAGE}/man/*.1.gz", dst: /usr/share/man/man1/, expand: true }
  - { src: "${STAGE}/completion.bash", dst: /usr/share/bash-completion/completions/heddle, expand: true }
  - { src: "${STAGE}/completion.fish", dst: /usr/share/fish/vendor_completions.d/heddle.fish, expand: true }
  - { src: "${STAGE}/completion.zsh", dst: /usr/share/zsh/vendor-completions/_heddle, expand: true, packager: deb }
  - { src: "${STAGE}/completion.zsh", dst: /usr/share/zsh/site-functions/_heddle, expand: true, packager: rpm }
  - { src: deploy/heddle.service, dst: /usr/lib/systemd/system/heddle.service, file_info: { mode: 0644 } }
  - { src: deploy/grafana.json, dst: /usr/share/heddle/grafana.json, file_info: { mode: 0644 } }
  - { src: deploy/alerts.yml, dst: /usr/share/heddle/alerts.yml, file_info: { mode: 0644 } }
  - { src: docs/*, dst: /usr/share/doc/heddle/, file_info: { mode: 0644 } }
  # rpm removes only the folders that a package lists.
  - { dst: /usr/share/doc/heddle, type: dir, file_info: { mode: 0755 } }
  - { dst: /usr/share/heddle, type: dir, file_info: { mode: 0755 } }
  - { dst: /etc/heddle, type: dir, file_info: { mode: 0755 } }
  # Only root reads it, since it may come to hold keys.
  - { src: deploy/heddle.yaml, dst: /etc/heddle/heddle.yaml, type: config|noreplace, file_info: { mode: 0600 } }
scripts:
  postinstall: deploy/package/reload.sh
  preremove: deploy/package/remove.sh
  postremove: deploy/package/reload.sh
