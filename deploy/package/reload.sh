#!/bin/sh
# A new manager can take over a fabric, so only an administrator starts or restarts one.
set -e
if [ -d "$DPKG_ROOT/run/systemd/system" ]; then
  systemctl daemon-reload || true
fi
