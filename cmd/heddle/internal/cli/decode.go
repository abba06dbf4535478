package cli

import (
	"strings"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

// The writers of ibnetdiscover's and ibroute's formats take the fabric's own
// types, so replies are turned back into those.

func decodeTopology(list *pb.ListNodesResponse) (*fabric.Topology, error) {
	nodes := make([]*fabric.Node, len(list.GetNodes()))
	for i, n := range list.GetNodes() {
		nodes[i] = &fabric.Node{
			GUID: decodeGUID(n.GetGuid()), System: decodeGUID(n.GetSystemGuid()), Type: fabric.NodeType(n.GetType()),
			Description: n.GetDescription(), Namesake: strings.HasSuffix(n.GetName(), "@"+n.GetGuid()), VendorID: n.GetVendorId(), DeviceID: uint16(n.GetDeviceId()),
			EnhancedPort0: n.GetEnhancedPort0(), TableCapacity: int(n.GetLftCapacity()),
		}
		if nodes[i].Type != fabric.Switch {
			nodes[i].Ports = []fabric.Port{{}}
		}
		for _, p := range n.GetPorts() {
			nodes[i].Ports = append(nodes[i].Ports, decodePort(p))
		}
	}
	return fabric.NewTopology(decodePortID(list.GetOrigin()), nodes)
}

func decodePort(p *pb.Port) fabric.Port {
	speed, _ := fabric.ParseSpeed(p.GetSpeed())
	return fabric.Port{
		Peer: decodePortID(p.GetPeer()), GUID: decodeGUID(p.GetGuid()), LID: fabric.LID(p.GetLid()), LMC: uint8(p.GetLmc()),
		State: fabric.PortState(p.GetState()), Speed: speed, Width: uint8(p.GetWidth()),
		MTU: uint16(p.GetMtu()), MTUCap: uint16(p.GetMaxMtu()), VLs: uint8(p.GetVirtualLanes()), VLCap: uint8(p.GetMaxVirtualLanes()),
	}
}

func decodePortID(p *pb.PortRef) fabric.PortID {
	return fabric.PortID{Node: decodeGUID(p.GetNodeGuid()), Number: uint8(p.GetNumber())}
}

// decodeGUID gives zero for the empty string, which is how the API says "none".
func decodeGUID(text string) fabric.GUID {
	guid, _ := fabric.ParseGUID(text)
	return guid
}

func decodeTable(lft *pb.Lft) *routing.Table {
	table := (*routing.Table)(nil).Edit()
	table.SetTop(fabric.LID(lft.GetTop()))
	for lid, port := range lft.GetPorts() {
		table.Set(fabric.LID(lid), uint8(port))
	}
	return table.Table()
}
