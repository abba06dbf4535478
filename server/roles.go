package server

import (
	"context"
	"fmt"
	"path"
	"time"

	"google.golang.org/grpc"
	health "google.golang.org/grpc/health/grpc_health_v1"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
	oldReflection "google.golang.org/grpc/reflection/grpc_reflection_v1alpha"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/store"
)

// anyone is the role that needs no token from anywhere.
const anyone store.Role = "anyone"

// roles declares what each RPC needs. One that is not here is refused.
func roles() map[string]store.Role {
	declared := map[string]store.Role{}
	declare := func(role store.Role, methods ...string) {
		for _, method := range methods {
			declared[method] = role
		}
	}
	declare(anyone, health.Health_Check_FullMethodName)
	declare(store.Viewer,
		health.Health_List_FullMethodName, health.Health_Watch_FullMethodName,
		reflection.ServerReflection_ServerReflectionInfo_FullMethodName, oldReflection.ServerReflection_ServerReflectionInfo_FullMethodName,
		pb.StatusService_GetStatus_FullMethodName,
		pb.TopologyService_ListNodes_FullMethodName, pb.TopologyService_GetNode_FullMethodName, pb.TopologyService_ListLinks_FullMethodName,
		pb.ForwardingService_GetLft_FullMethodName, pb.ForwardingService_StreamLfts_FullMethodName,
		pb.TraceService_Trace_FullMethodName, pb.TraceService_GetPathRecord_FullMethodName,
		pb.RoutingService_GetRoutingReport_FullMethodName, pb.RoutingService_GetSwitchRouting_FullMethodName,
		pb.RoutingService_GetHostOrder_FullMethodName, pb.RoutingService_PreviewRouting_FullMethodName,
		pb.SnapshotService_ListSnapshots_FullMethodName, pb.SnapshotService_DiffSnapshots_FullMethodName,
		pb.EventService_ListEvents_FullMethodName, pb.EventService_WatchEvents_FullMethodName,
		pb.CounterService_ListPortCounters_FullMethodName, pb.CounterHistoryService_GetPortHistory_FullMethodName,
		pb.InventoryService_ListDevices_FullMethodName,
		pb.CheckService_CreateCheck_FullMethodName, pb.CheckService_GetCheck_FullMethodName, pb.CheckService_ExportCheck_FullMethodName,
		pb.JobService_GetJobReport_FullMethodName, pb.JobService_GetCrossings_FullMethodName,
		pb.LoopTestService_GetLoopTest_FullMethodName, pb.LoopTestService_ListLoops_FullMethodName,
		pb.PartitionService_ListPartitions_FullMethodName, pb.PartitionService_GetPartition_FullMethodName,
		pb.DrainService_ListDrains_FullMethodName,
		pb.MapService_GetMap_FullMethodName, pb.MapService_GetHeat_FullMethodName,
		pb.SearchService_SearchNodes_FullMethodName, pb.SearchService_SearchRoutes_FullMethodName,
		pb.MulticastService_ListMulticastGroups_FullMethodName, pb.MulticastService_GetMft_FullMethodName,
		pb.CablingService_CheckCabling_FullMethodName, pb.CablingService_Export_FullMethodName,
	)
	declare(store.Operator,
		pb.SweepService_CreateSweep_FullMethodName, pb.LossService_Forget_FullMethodName, pb.RerouteService_Reroute_FullMethodName,
		pb.SnapshotService_CreateBackup_FullMethodName, pb.SupportService_CreateSupportBundle_FullMethodName,
		pb.LoopTestService_StartLoopTest_FullMethodName, pb.LoopTestService_StopLoopTest_FullMethodName,
		pb.LoopTestService_UpdateLoopTest_FullMethodName, pb.LoopTestService_InjectPackets_FullMethodName,
		pb.PartitionService_SetPartition_FullMethodName, pb.PartitionService_DeletePartition_FullMethodName,
		pb.HoldService_AdoptPartitions_FullMethodName, pb.HoldService_ReplacePartitions_FullMethodName,
		pb.PartitionService_AddMembers_FullMethodName, pb.PartitionService_RemoveMembers_FullMethodName,
		pb.DrainService_CreateDrain_FullMethodName, pb.DrainService_DeleteDrain_FullMethodName, pb.DrainService_EnablePort_FullMethodName,
		pb.SimulatorService_ChangeCable_FullMethodName, pb.SimulatedDeviceService_SetFirmware_FullMethodName,
	)
	return declared
}

// An auditor makes an event of each operator's call that succeeds. A change of
// the Intent is left to the engine, which can say more about it.
type auditor struct {
	source
	roles map[string]store.Role
}

func (a auditor) call(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	reply, err := handle(ctx, request)
	if _, ofIntent := request.(changeRequest); err == nil && !ofIntent && !isDryRun(request) {
		a.record(ctx, info.FullMethod, request)
	}
	return reply, err
}

func (a auditor) stream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	a.record(stream.Context(), info.FullMethod, nil) // first, because part of a backup is a disclosure too
	return handle(service, stream)
}

func (a auditor) record(ctx context.Context, method string, request any) {
	if a.roles[method] != store.Operator {
		return
	}
	action, caller, target := path.Base(method), fabric.Printable(callerOf(ctx).name), targetOf(request)
	a.history.Log(fabric.Event{
		Kind: fabric.OperatorCalled, Time: time.Now(), Generation: a.latestGeneration(), Caller: caller, Action: fabric.Action(action), Target: target,
		Message: fmt.Sprintf("%s was called by %s, on %s", action, caller, target),
	})
}

func targetOf(request any) string {
	switch r := request.(type) {
	case interface{ GetTarget() string }:
		return fabric.Printable(r.GetTarget())
	case interface{ GetPort() string }:
		return fabric.Printable(r.GetPort())
	}
	return "the fabric"
}

func isDryRun(request any) bool {
	r, can := request.(interface{ GetDryRun() bool })
	return can && r.GetDryRun()
}
