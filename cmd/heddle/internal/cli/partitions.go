package cli

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/hostlist"
)

const memberHelp = "\nA MEMBER is a host name, a hostlist such as 'node[01-08,12]', a GUID, or one of all, all_adapters,\n" +
	"all_switches, all_routers, management_allowed and self. It is a full member unless it ends in =limited.\n" +
	"The exit status is 1 if a port lacks the change. A member that matches no port is only a warning."

func partitionsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "partitions [KEY]", Aliases: []string{"partition"}, Short: "List the partitions, show one, or change them", Args: arguments(0, 1)}
	c, when, out := clientFlags(cmd), momentFlags(cmd), outputFlag(cmd)
	cmd.RunE = c.run(func(ctx context.Context, conn *grpc.ClientConn, args []string) error {
		service := pb.NewPartitionServiceClient(conn)
		if key := optionalArgument(args); key != "" && key != "list" {
			p, err := service.GetPartition(ctx, &pb.GetPartitionRequest{Pkey: key, Generation: when.generation, At: when.at})
			if err != nil {
				return err
			}
			return show(out, p, (*view.Page).Partition)
		}
		return showAll(out, (*view.Page).Partitions, func(token string) (*pb.ListPartitionsResponse, error) {
			return service.ListPartitions(ctx, &pb.ListPartitionsRequest{Generation: when.generation, At: when.at, PageToken: token})
		})
	})
	cmd.AddCommand(setPartitionCommand(), addMembersCommand(), removeMembersCommand(), deletePartitionCommand(), adoptPartitionsCommand(), replacePartitionsCommand())
	return cmd
}

type membersFunc func(context.Context, pb.PartitionServiceClient, string, []*pb.Member, changing) (*pb.ChangeResult, error)

// membersCommand is a change whose arguments are a key and at least so many members.
func membersCommand(cmd *cobra.Command, least int, change membersFunc) *cobra.Command {
	cmd.Args, cmd.Long = arguments(1+least, math.MaxInt), cmd.Short+"."+memberHelp
	return changeCommand(cmd, func(ctx context.Context, conn *grpc.ClientConn, args []string, how changing) (*pb.ChangeResult, error) {
		var members []*pb.Member
		for _, item := range hostlist.Split(strings.Join(args[1:], " ")) {
			m, err := parseMember(item)
			if err != nil {
				return nil, usageError{err}
			}
			members = append(members, m)
		}
		return change(ctx, pb.NewPartitionServiceClient(conn), args[0], members, how)
	})
}

func parseMember(text string) (*pb.Member, error) {
	name, membership, given := strings.Cut(text, "=")
	m, lower := &pb.Member{Full: !given || strings.EqualFold(membership, "full")}, strings.ToLower(name)
	if !m.GetFull() && !strings.EqualFold(membership, "limited") {
		return nil, fmt.Errorf("%q: a membership is full or limited", text)
	}
	const guidDigits = 16
	_, notGUID := fabric.ParseGUID(name)
	switch {
	case slices.Contains([]fabric.PortSet{fabric.AllPorts, fabric.AllAdapters, fabric.AllSwitches, fabric.AllRouters, fabric.ManagerPort, fabric.ManagementPorts}, fabric.PortSet(lower)):
		m.Set = lower
	case strings.HasPrefix(lower, "0x"), strings.Contains(name, ":"), notGUID == nil && len(name) == guidDigits:
		m.Guid = name
	default:
		m.Host = name
	}
	return m, nil
}

func setPartitionCommand() *cobra.Command {
	cmd, r := &cobra.Command{Use: "set KEY [MEMBER...]", Aliases: []string{"create"}, Short: "Create a partition, or replace it whole"}, new(pb.SetPartitionRequest)
	cmd.Flags().StringVar(&r.Name, "name", "", "a `NAME` for people")
	cmd.Flags().BoolVar(&r.Index0, "index0", false, "put the key at index 0 of its members' tables")
	cmd.Flags().BoolVar(&r.Ipoib, "ipoib", true, "make its IPoIB broadcast group, which over REST and gRPC is off unless asked for")
	cmd.Flags().Uint32Var(&r.Mtu, "mtu", 0, "that group's MTU in `BYTES` (default 2048)")
	cmd.Flags().Float64Var(&r.Rate, "rate", 0, "its rate in `Gb/s` (default 10)")
	cmd.Flags().Uint32Var(&r.ServiceLevel, "service-level", 0, "its service `LEVEL`")
	return membersCommand(cmd, 0, func(ctx context.Context, service pb.PartitionServiceClient, key string, members []*pb.Member, how changing) (*pb.ChangeResult, error) {
		r.Pkey, r.Members, r.DryRun, r.NoWait, r.IfRevision = key, members, how.dryRun, how.noWait, how.ifRevision
		return service.SetPartition(ctx, r)
	})
}

func addMembersCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "add KEY MEMBER...", Short: "Add members to a partition, which is made if need be, with no IPoIB group"}
	return membersCommand(cmd, 1, func(ctx context.Context, service pb.PartitionServiceClient, key string, members []*pb.Member, how changing) (*pb.ChangeResult, error) {
		return service.AddMembers(ctx, &pb.AddMembersRequest{Pkey: key, Members: members, DryRun: how.dryRun, NoWait: how.noWait, IfRevision: how.ifRevision})
	})
}

func removeMembersCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "remove KEY MEMBER...", Short: "Remove members from a partition"}
	return membersCommand(cmd, 1, func(ctx context.Context, service pb.PartitionServiceClient, key string, members []*pb.Member, how changing) (*pb.ChangeResult, error) {
		return service.RemoveMembers(ctx, &pb.RemoveMembersRequest{Pkey: key, Members: members, DryRun: how.dryRun, NoWait: how.noWait, IfRevision: how.ifRevision})
	})
}

func deletePartitionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "delete KEY", Short: "Remove a partition", Args: arguments(1, 1)}
	return changeCommand(cmd, func(ctx context.Context, conn *grpc.ClientConn, args []string, how changing) (*pb.ChangeResult, error) {
		return pb.NewPartitionServiceClient(conn).DeletePartition(ctx, &pb.DeletePartitionRequest{Pkey: args[0], DryRun: how.dryRun, NoWait: how.noWait, IfRevision: how.ifRevision})
	})
}

func adoptPartitionsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "adopt", Short: "After a failover, store the partitions that were found in the ports", Args: arguments(0, 0)}
	return changeCommand(cmd, func(ctx context.Context, conn *grpc.ClientConn, _ []string, how changing) (*pb.ChangeResult, error) {
		return pb.NewHoldServiceClient(conn).AdoptPartitions(ctx, &pb.AdoptPartitionsRequest{DryRun: how.dryRun, NoWait: how.noWait, IfRevision: how.ifRevision})
	})
}

func replacePartitionsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "replace", Short: "After a failover, write this SM's own partitions over those that were found", Args: arguments(0, 0)}
	return changeCommand(cmd, func(ctx context.Context, conn *grpc.ClientConn, _ []string, how changing) (*pb.ChangeResult, error) {
		return pb.NewHoldServiceClient(conn).ReplacePartitions(ctx, &pb.ReplacePartitionsRequest{DryRun: how.dryRun, NoWait: how.noWait, IfRevision: how.ifRevision})
	})
}
