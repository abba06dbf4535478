# promtool test rules deploy/alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: a master with a standby, an observer and a standby of OpenSM, a reboot and a few errors raise nothing
    interval: 1m
    input_series:
      - { series: 'up{job="node",instance="a"}', values: 0x30 }
      - { series: 'up{job="heddle",instance="a"}', values: 1x30 }
      - { series: 'heddle_fabric_up{job="heddle",instance="a"}', values: 1x30 }
      - { series: 'heddle_role{job="heddle",instance="a",role="master"}', values: 1x30 }
      - { series: 'up{job="heddle",instance="b"}', values: 1x30 }
      - { series: 'heddle_fabric_up{job="heddle",instance="b"}', values: 0x30 }
      - { series: 'heddle_role{job="heddle",instance="b",role="standby"}', values: 1x30 }
      - { series: 'heddle_role{job="heddle",instance="b",role="master"}', values: 0x30 }
      - { series: 'up{job="heddle-trial",instance="c"}', values: 1x30 }
      - { series: 'heddle_fabric_up{job="heddle-trial",instance="c"}', values: 0x30 }
      - { series: 'heddle_role{job="heddle-trial",instance="c",role="observer"}', values: 1x30 }
      - { series: 'up{job="heddle-trial",instance="d"}', values: 1x30 }
      - { series: 'heddle_fabric_up{job="heddle-trial",instance="d"}', values: 0x30 }
      - { series: 'heddle_role{job="heddle-trial",instance="d",role="standby"}', values: 1x30 }
      - { series: 'heddle_packets_sent_total{instance="a"}', values: 0+1000x30 }
      - { series: 'heddle_packet_timeouts_total{instance="a"}', values: 0+10x30 }
      - { series: 'heddle_sa_unserved_total{instance="a",outcome="refused"}', values: 0+10x30 }
      - { series: 'heddle_sa_unserved_total{instance="a",outcome="shed"}', values: 7x30 }
      - { series: 'heddle_port_errors_total{port="leaf/1",counter="LinkDownedCounter"}', values: 0+10x30 }
      - { series: 'heddle_port_errors_total{port="leaf/1",counter="SymbolErrorCounter"}', values: 0+1x30 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }
      - { expr: count(heddle_role), eval_time: 30m, exp_samples: [{ labels: "{}", value: 5 }] }

  - name: one fabric's master cannot bring it up, another has only an observer left, and a third has a new master
    interval: 1m
    input_series:
      - { series: 'up{job="heddle",instance="b"}', values: 1x5 }
      - { series: 'heddle_fabric_up{job="heddle",instance="b"}', values: 0x5 }
      - { series: 'heddle_role{job="heddle",instance="b",role="master"}', values: 1x5 }
      - { series: 'heddle_role{job="heddle",instance="b",role="standby"}', values: 0x5 }
      - { series: 'up{job="heddle-east",instance="c"}', values: 0x5 }
      - { series: 'up{job="heddle-east",instance="d"}', values: 1x5 }
      - { series: 'heddle_fabric_up{job="heddle-east",instance="d"}', values: 0x5 }
      - { series: 'heddle_role{job="heddle-east",instance="d",role="observer"}', values: 1x5 }
      - { series: 'up{job="heddle-west",instance="a"}', values: 0x5 }
      - { series: 'up{job="heddle-west",instance="e"}', values: 1x5 }
      - { series: 'heddle_fabric_up{job="heddle-west",instance="e"}', values: 1x5 }
      - { series: 'heddle_role{job="heddle-west",instance="e",role="master"}', values: 1x5 }
    alert_rule_test:
      - { alertname: HeddleFabricNotUp, eval_time: 1m, exp_alerts: [] }
      - alertname: HeddleFabricNotUp
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical, job: heddle }
            exp_annotations: { summary: No manager of heddle reports its fabric up. }
          - exp_labels: { severity: critical, job: heddle-east }
            exp_annotations: { summary: No manager of heddle-east reports its fabric up. }
      - alertname: HeddleDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: warning, job: heddle-west, instance: a }
            exp_annotations: { summary: The manager at a cannot be scraped. }
          - exp_labels: { severity: warning, job: heddle-east, instance: c }
            exp_annotations: { summary: The manager at c cannot be scraped. }

  - name: a sick fabric
    interval: 1m
    input_series:
      - { series: 'heddle_role{job="heddle",instance="a",role="master"}', values: 1x30 }
      - { series: 'heddle_role{job="heddle",instance="b",role="master"}', values: 1x30 }
      - { series: 'heddle_problems_by_kind{instance="a",kind="silent_node"}', values: 1x30 }
      - { series: 'heddle_packets_sent_total{instance="a"}', values: 0+1000x30 }
      - { series: 'heddle_packet_timeouts_total{instance="a"}', values: 0+250x30 }
      - { series: 'heddle_sa_unserved_total{instance="a",outcome="shed"}', values: 0+10x30 }
      - { series: 'heddle_port_errors_total{port="leaf/1",peer="spine/2",counter="SymbolErrorCounter"}', values: 0+3x30 }
      - { series: 'heddle_port_errors_total{port="leaf/1",peer="spine/2",counter="PortRcvErrors"}', values: 0+3x30 }
    alert_rule_test:
      - alertname: HeddleTwoMasters
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: critical, job: heddle }
            exp_annotations: { summary: "heddle has 2 masters: it is split, or their SM_Keys differ." }
      - alertname: HeddleProblem
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, kind: silent_node }
            exp_annotations: { summary: "a reports silent_node: see `heddle status`." }
      - alertname: HeddlePacketsLost
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations: { summary: 25% of the requests of a get no reply. }
      - alertname: HeddleAdministratorOverloaded
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, outcome: shed }
            exp_annotations: { summary: "a is shedding the hosts' queries." }
      - alertname: HeddleCableErrors
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning, port: leaf/1, peer: spine/2 }
            exp_annotations: { summary: The cable from spine/2 to leaf/1 is damaging packets. }
