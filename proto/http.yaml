# The REST route of each RPC. A name matches ** because descriptions can hold slashes.
# That matches nothing too, and the later RPC of a service wins: GetNode must precede ListNodes.
type: google.api.Service
config_version: 3
http:
  rules:
    - selector: heddle.v1.StatusService.GetStatus
      get: /v1/status
    - selector: heddle.v1.SweepService.CreateSweep
      post: /v1/sweeps
      body: "*"
    - selector: heddle.v1.TopologyService.ListNodes
      get: /v1/nodes
    - selector: heddle.v1.TopologyService.GetNode
      get: /v1/nodes/{node=**}
    - selector: heddle.v1.TopologyService.ListLinks
      get: /v1/links
    - selector: heddle.v1.LossService.Forget
      post: /v1/topology:forget
      body: "*"
    - selector: heddle.v1.ForwardingService.GetLft
      get: /v1/switches/{switch=**}/lft
    - selector: heddle.v1.ForwardingService.StreamLfts
      get: /v1/lfts
    - selector: heddle.v1.TraceService.Trace
      get: /v1/trace
    - selector: heddle.v1.RoutingService.GetRoutingReport
      get: /v1/routing
    - selector: heddle.v1.RoutingService.GetSwitchRouting
      get: /v1/switches/{switch=**}/routing
    - selector: heddle.v1.RoutingService.GetHostOrder
      get: /v1/host-order
    - selector: heddle.v1.SnapshotService.ListSnapshots
      get: /v1/snapshots
    - selector: heddle.v1.EventService.ListEvents
      get: /v1/events
    - selector: heddle.v1.EventService.WatchEvents
      get: /v1/events:watch
    - selector: heddle.v1.CounterService.ListPortCounters
      get: /v1/counters
    - selector: heddle.v1.LoopTestService.GetLoopTest
      get: /v1/loop-test
    - selector: heddle.v1.LoopTestService.UpdateLoopTest
      patch: /v1/loop-test
      body: "*"
    - selector: heddle.v1.LoopTestService.StartLoopTest
      post: /v1/loop-test:start
      body: "*"
    - selector: heddle.v1.LoopTestService.StopLoopTest
      post: /v1/loop-test:stop
      body: "*"
    - selector: heddle.v1.LoopTestService.InjectPackets
      post: /v1/loop-test:inject
      body: "*"
    - selector: heddle.v1.LoopTestService.ListLoops
      get: /v1/loop-test/loops
    - selector: heddle.v1.SimulatorService.ChangeCable
      post: /v1/simulator:changeCable
      body: "*"
    - selector: heddle.v1.TraceService.GetPathRecord
      get: /v1/path-record
    - selector: heddle.v1.RoutingService.PreviewRouting
      get: /v1/routing:preview
    - selector: heddle.v1.RerouteService.Reroute
      post: /v1/routing:reroute
      body: "*"
    - selector: heddle.v1.SnapshotService.DiffSnapshots
      get: /v1/diff
    - selector: heddle.v1.SnapshotService.CreateBackup
      post: /v1/backups
      body: "*"
    - selector: heddle.v1.SupportService.CreateSupportBundle
      post: /v1/support-bundles
      body: "*"
    - selector: heddle.v1.PartitionService.ListPartitions
      get: /v1/partitions
    - selector: heddle.v1.PartitionService.GetPartition
      get: /v1/partitions/{pkey}
    - selector: heddle.v1.PartitionService.SetPartition
      put: /v1/partitions/{pkey}
      body: "*"
    - selector: heddle.v1.PartitionService.AddMembers
      post: /v1/partitions/{pkey}:addMembers
      body: "*"
    - selector: heddle.v1.PartitionService.RemoveMembers
      post: /v1/partitions/{pkey}:removeMembers
      body: "*"
    - selector: heddle.v1.PartitionService.DeletePartition
      delete: /v1/partitions/{pkey}
    - selector: heddle.v1.HoldService.AdoptPartitions
      post: /v1/partitions:adopt
      body: "*"
    - selector: heddle.v1.HoldService.ReplacePartitions
      post: /v1/partitions:replace
      body: "*"
    - selector: heddle.v1.DrainService.ListDrains
      get: /v1/drains
    - selector: heddle.v1.DrainService.CreateDrain
      post: /v1/drains
      body: "*"
    - selector: heddle.v1.DrainService.DeleteDrain
      delete: /v1/drains/{target=**}
    - selector: heddle.v1.DrainService.EnablePort
      post: /v1/ports:enable
      body: "*"
    - selector: heddle.v1.MulticastService.ListMulticastGroups
      get: /v1/multicast-groups
    - selector: heddle.v1.MulticastService.GetMft
      get: /v1/switches/{switch=**}/mft
    - selector: heddle.v1.CablingService.CheckCabling
      post: /v1/cabling:check
      body: "*"
    - selector: heddle.v1.CablingService.Export
      get: /v1/exports/{format}
    - selector: heddle.v1.CounterHistoryService.GetPortHistory
      get: /v1/port-history
    - selector: heddle.v1.JobService.GetJobReport
      get: /v1/job
    - selector: heddle.v1.JobService.GetCrossings
      get: /v1/crossings
    - selector: heddle.v1.MapService.GetMap
      get: /v1/map
    - selector: heddle.v1.MapService.GetHeat
      get: /v1/map/heat
    - selector: heddle.v1.SearchService.SearchNodes
      get: /v1/search
    - selector: heddle.v1.SearchService.SearchRoutes
      get: /v1/switches/{switch=**}/routes
    - selector: heddle.v1.InventoryService.ListDevices
      get: /v1/inventory
    - selector: heddle.v1.CheckService.CreateCheck
      post: /v1/checks
      body: "*"
    - selector: heddle.v1.CheckService.GetCheck
      get: /v1/checks/{id}
    - selector: heddle.v1.CheckService.ExportCheck
      get: /v1/checks/{id}/{format}
    - selector: heddle.v1.SimulatedDeviceService.SetFirmware
      post: /v1/simulator:setFirmware
      body: "*"
