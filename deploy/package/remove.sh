#!/bin/sh
# On removal dpkg passes "remove" and rpm passes 0. An upgrade leaves the manager running.
# DPKG_ROOT is set when dpkg works on another tree, whose package is not this machine's service.
set -e
case $1 in
remove | 0)
  if [ -d "$DPKG_ROOT/run/systemd/system" ]; then
    systemctl disable --now heddle.service || true
  fi
  ;;
esac
