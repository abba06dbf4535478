package server

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
)

// inventoryAge is how old a reading may be, unless a request says to refresh it.
const inventoryAge = time.Minute

// A DeviceReader asks devices what they run.
type DeviceReader interface {
	Inventory(ctx context.Context, nodes []*fabric.Node, since time.Time) ([]*fabric.Device, error)
}

type inventoryService struct {
	pb.UnimplementedInventoryServiceServer
	source
	reader DeviceReader
}

func (s *inventoryService) ListDevices(ctx context.Context, r *pb.ListDevicesRequest) (*pb.ListDevicesResponse, error) {
	if s.reader == nil {
		return s.UnimplementedInventoryServiceServer.ListDevices(ctx, r)
	}
	c, snapshot, err := s.page(ctx, current{r})
	if err != nil {
		return nil, err
	}
	t := snapshot.Topology
	nodes := slices.DeleteFunc(slices.Clone(t.Nodes()), (*fabric.Node).IsAggregationNode)
	if r.GetNode() != "" {
		nodes, err = findNodes(snapshot, r.GetNode(), false)
		if err != nil {
			return nil, err
		}
	}
	since := time.Now()
	if !r.GetRefresh() || r.GetPageToken() != "" {
		since = since.Add(-inventoryAge)
	}
	// The first page reads for all of them, or each would wait for a rate of its own.
	devices, err := s.reader.Inventory(ctx, nodes[min(c.Position, uint64(len(nodes))):], since)
	if err != nil {
		return nil, err
	}
	reply, ports := &pb.ListDevicesResponse{Generation: snapshot.Generation}, 0
	for i, d := range devices {
		if i == c.size || ports >= maxPageSize {
			reply.NextPageToken = c.token(c.Position + uint64(i))
			break
		}
		reply.Devices, ports = append(reply.Devices, device(t, d)), ports+len(d.Ports)
	}
	return reply, nil
}

func device(t *fabric.Topology, d *fabric.Device) *pb.Device {
	n := d.Node
	out := &pb.Device{
		Guid: guid(n.GUID), Name: n.Name(), Type: pb.NodeType(n.Type), VendorId: n.VendorID, DeviceId: uint32(n.DeviceID),
		Firmware: d.Version.String(), Psid: d.PSID, UnknownReason: d.Unknown, ReadTime: timestamp(d.Read),
	}
	for _, p := range d.Ports {
		link := &n.Ports[p.Number]
		port := &pb.DevicePort{Port: portRef(t, n.PortID(p.Number)), Peer: portRef(t, link.Peer), FecMode: p.Mode.String(), UnknownReason: p.Unknown}
		if p.Shown != nil {
			port.CorrectedBlocks, port.UncorrectableBlocks = new(p.Shown.Corrected), new(p.Shown.Uncorrectable)
		}
		if p.Rise.Interval > 0 && link.Rate() > 0 {
			raw, effective := p.Rise.BitErrorRates(link.Rate())
			port.Interval, port.RawBitErrorRate, port.EffectiveBitErrorRate = durationpb.New(p.Rise.Interval), &raw, &effective
		}
		if c := p.Cable; c != nil {
			port.Cable = &pb.CableInfo{Vendor: c.Vendor, Part: c.Part, Serial: c.Serial}
			if c.Celsius != 0 {
				port.Cable.Celsius = new(c.Celsius)
			}
		}
		out.Ports = append(out.Ports, port)
	}
	return out
}
