# Settings of `heddle serve`. Each is shown with its default: remove the # to change one.
# A flag outranks a HEDDLE_ variable, which outranks this file. A change needs a restart.

## The fabric

# The port: umad for the first, umad:mlx5_0/1 or umad:0xPORTGUID. Or sim, sim:SHAPE, sim:FILE, ibsim:NAME.
# For a simulated Omni-Path fabric: opasim, opasim:SHAPE or opasim:FILE.
#fabric: umad
# With a sim fabric, let programs under ibsim-run use it, with this name as IBSIM_SOCKNAME. With opasim, those under test/omnipath/run.
#sim-socket: ""
# Observe beside any master, and never change the fabric. Start with this on a fabric in use.
#read-only: false
# Bring the fabric up and exit. Not for the service.
#once: false
# From 0 to 15. The SM with the highest is master.
#priority: 0

# How long to wait for a silent master, unless the fabric shows that it is gone.
#master-timeout: 40s
# The first half of every port's GID.
#subnet-prefix: 0xfe80000000000000
# A file that gives nodes better names, as for ibnetdiscover.
#node-name-map: ""
# The light sweep: how often each switch is asked for changes that no trap announced.
#poll-interval: 10s
# How often each switch and its neighbours are read in full.
#audit-interval: 10m
# How often a master or a read-only SM reads every port's counters. With 0 they are read only on request.
#counter-interval: 1m

# Have the inventory read each cable's part, serial number and temperature. This is unproved.
#cable-info: false

# The rise in an hour that makes a link a problem, such as "SymbolErrorCounter=10,PortRcvErrors=0". With 0 it never does.
#error-thresholds: ""

## Routing

# One of auto, fattree, general, minhop, updown, dor and file.
#routing: auto
# The file or folder of LFTs for `routing: file`.
#routing-file: ""
# Each end port gets 2^lmc LIDs, and as many paths. From 0 to 7.
#lmc: 0
# OpenSM's guid2lid, so that ports keep their LIDs when Heddle first meets them.
#lids: ""
# Files of GUIDs, one a line: the root switches, compute ports and I/O ports. Unset, Heddle works them out.
#root-guids: ""
#compute-guids: ""
#io-guids: ""
# The pgrp_policy_file of NVIDIA's OpenSM. A line of those three files may name one of its groups.
#port-groups: ""
# Write LFTs and MFTs even if they have a credit loop, which can deadlock the fabric.
#allow-credit-loops: false

## Partitions, SLs and VLs

# A file in OpenSM's format, such as /etc/heddle/partitions.conf. `systemctl reload heddle` reads it again.
#partitions: ""
# The most data VLs on a link: 1, 2, 4, 8 or 15.
#max-vls: 15
# Restart Active links, one at a time, that lack their MTU or VLs. Each host loses its link for a moment.
#reset-links: false
# Leave each port's enabled speeds and widths as they are, and do not enable all that it supports.
#keep-link-limits: false
# The VL of each of the 16 SLs, such as "0,1,2,3,0,1,2,3,0,1,2,3,0,1,2,15". VL 15 drops.
#sl-to-vl: ""
# The VL arbitration tables, as VL:WEIGHT, such as "0:64,1:128".
#vl-arbitration-high: ""
#vl-arbitration-low: ""
# A low-priority packet goes after this many times 4 KiB of high priority. With 255 none does.
#vl-high-limit: 0
# The same four for one kind of port, in place of those above: CAs, routers, and a switch's enhanced port 0.
#ca-sl-to-vl: ""
#ca-vl-arbitration-high: ""
#ca-vl-arbitration-low: ""
#ca-vl-high-limit: 0
#router-sl-to-vl: ""
#router-vl-arbitration-high: ""
#router-vl-arbitration-low: ""
#router-vl-high-limit: 0
#port0-sl-to-vl: ""
#port0-vl-arbitration-high: ""
#port0-vl-arbitration-low: ""
#port0-vl-high-limit: 0

# OpenSM's qos-policy.conf, which gives paths their SL, MTU, rate and lifetime.
#qos-policy: ""
# With false, sl= in the partitions file counts for nothing, as in OpenSM with qos FALSE.
#partition-sls: true
# The highest rate code in path and multicast records, for old drivers: 16 is 100 Gb/s. With 0 there is no limit.
#max-rate-code: 0
# With false, each IPv6 address takes a multicast LID for its solicited-node group, as in OpenSM by default.
#share-solicited-node-mlid: true

## Links and timers. A time N is 4.096 µs × 2^N.

# Enable only these, such as "DDR,QDR,FDR" and "1x,4x". They count when a link next trains.
#link-speeds: ""
#link-widths: ""
# A file of ports that no route should use, with a GUID and a number on each line.
#avoid-ports: ""
# The longest that a packet takes to cross the subnet, and that it may stay in a switch.
#subnet-timeout: 18
#switch-lifetime: 18
# How long a packet may head a queue, and how many may outlive that before the VL is stalled. A leaf port faces a CA.
#hoq-life: 18
#vl-stall-count: 7
#leaf-hoq-life: 16
#leaf-vl-stall-count: 7
# A port sends a trap past this many physical errors, or overruns.
#phy-error-threshold: 8
#overrun-threshold: 8
# The wait for a request's first attempt, and how many more it gets.
#mad-timeout: 100ms
#mad-retries: 4

## Congestion control. A switch keeps its own value of a setting that is not given.

#congestion-control: false
#cc-key: ""
# Switches: how soon to mark, from 0 to 15; the smallest packet to mark; the packets between marks; ports that mark victims, such as 1-18.
#cc-threshold: 0
#cc-packet-size: 0
#cc-marking-rate: 0
#cc-victim-ports: ""
# Credit starvation: its ports, its threshold from 0 to 15, and its delay as SHIFT:MULTIPLIER.
#cc-credit-ports: ""
#cc-starvation-threshold: 0
#cc-starvation-delay: ""
# CAs: whether to slow a whole SL; SL:TIMER:INCREASE:TRIGGER:MINIMUM for each SL; the table, as SHIFT:MULTIPLIER,...
#cc-per-sl: false
#cc-sls: ""
#cc-table: ""

## Keys: 64 bits each, in decimal or with 0x. Keep this file readable by root alone.

# SMs must share it to elect one master. Unset, it is OpenSM's default.
#sm-key: ""
# An SA request with this key sees every partition. Unset, none does.
#sa-key: ""
# Protects the ports' configuration.
#m-key: ""
# From 0 to 3. From 1 the M_Key is hidden, and from 2 reading needs it too.
#m-key-protection: 0
# How long a port stays protected without its SM. 0 is for ever.
#m-key-lease: 1m

## The API. Any address but loopback needs TLS.

# REST, the console and metrics.
#http-listen: 127.0.0.1:7420
#grpc-listen: 127.0.0.1:7421
# PEM files, which may be replaced while the server runs.
#tls-cert: ""
#tls-key: ""
# Each client must then show a certificate that one in this file signed.
#tls-client-ca: ""
# Export each port's counters to Prometheus, at eleven series a port.
#port-metrics: true

## Storage

# Unset, it is /var/lib/heddle for root on a real fabric. The service can write nowhere else.
#data-dir: ""
# Snapshots and events are dropped, oldest first, past either limit.
#history-size: 1.0 GiB
#history-age: 2160h
# Share partitions and drains with the standbys, such as "https://etcd1:2379,https://etcd2:2379".
#etcd: ""
# Give each fabric its own.
#etcd-prefix: /heddle
# PEM files: the authority that signed etcd's certificate, and the certificate and key to show it.
#etcd-ca: ""
#etcd-cert: ""
#etcd-key: ""

## Logs, and telling others of problems

# Post each problem that is raised or cleared to this URL, signed with a secret of at least 16 bytes.
#webhook: ""
#webhook-secret: ""
# Send each to a syslog daemon: local, unix:PATH, udp:HOST:PORT or tcp:HOST:PORT.
#syslog: ""

# One of debug, info, warn and error.
#log-level: info
# JSON instead of key=value.
#log-json: false
