#!/bin/sh
# On removal dpkg passes "remove" and rpm passes 0. An upgrade leaves the manager running.
case $1 in
remove | 0)
  if [ -d /run/systemd/system ]; then
    systemctl disable --now heddle.service || true
  fi
  ;;
esac
