# Prometheus rules. They expect one scrape job for each fabric, named heddle or heddle-SOMETHING,
# with all of that fabric's managers in it.
groups:
  - name: heddle
    rules:
      - alert: HeddleDown
        expr: up{job=~"heddle(-.+)?"} == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "The manager at {{ $labels.instance }} cannot be scraped."

      # Observers and standbys are left out, so that one beside another kind of master raises nothing.
      # A standby whose master dies is one no longer.
      - alert: HeddleFabricNotUp
        expr: |
          count by (job) (up{job=~"heddle(-.+)?"} unless on (job, instance) heddle_role{role=~"observer|standby"} == 1)
          unless on (job) heddle_fabric_up == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No manager of {{ $labels.job }} reports its fabric up."

      - alert: HeddleTwoMasters
        expr: sum by (job) (heddle_role{role="master"}) > 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.job }} has {{ $value }} masters: it is split, or their SM_Keys differ."

      # Each kind of problem fires one of the next three. An absent host fires none.
      - alert: HeddleCriticalProblem
        expr: heddle_problems_by_kind{kind=~"cut_off|device_lost|local_port_down|no_master|out_of_lids|routing_failed"} > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} reports {{ $labels.kind }}: see `heddle status`."

      - alert: HeddleLoss
        expr: heddle_problems_by_kind{kind=~"link_lost|switch_lost"} > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} reports {{ $labels.kind }}: mend it, or run `heddle drain` or `heddle forget`."

      - alert: HeddleProblem
        expr: heddle_problems_by_kind{kind!~"cut_off|device_lost|local_port_down|no_master|out_of_lids|routing_failed|link_lost|switch_lost"} > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} reports {{ $labels.kind }}: see `heddle status`."

      - alert: HeddlePacketsLost
        expr: rate(heddle_packet_timeouts_total[5m]) / rate(heddle_packets_sent_total[5m]) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the requests of {{ $labels.instance }} get no reply."

      - alert: HeddleAdministratorOverloaded
        expr: rate(heddle_sa_unserved_total{outcome="shed"}[2m]) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is shedding the hosts' queries."

      # A reboot takes a link down too, so that alone is no fault.
      - alert: HeddleCableErrors
        expr: sum without (counter) (increase(heddle_port_errors_total{counter!="LinkDownedCounter"}[1h])) > 120
        labels: { severity: warning }
        annotations:
          summary: "The cable from {{ $labels.peer }} to {{ $labels.port }} is damaging packets."
