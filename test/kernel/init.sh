#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process.
/bin/busybox --install -s /bin
export PATH=/bin HOME=/tmp
mkdir -p /proc /sys /dev /tmp
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
ip link set lo up
while read -r module; do insmod "/modules/$module.ko"; done </modules/order
insmod /modules/simhca.ko

TEST_IN_GUEST=true TEST_HEDDLE=/bin/heddle kernel.test -test.v && rmmod simhca && echo "The guest passed on Linux $(uname -r)"
reboot -f
