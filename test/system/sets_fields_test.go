package system

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/sim"
)

// A field is a run of bits in an attribute. These tables follow libibmad's, and share nothing with Heddle's own.
type field struct {
	name  string
	width int
	kind  fieldKind
}

type fieldKind int

const (
	stored   fieldKind = iota // written if it differs from what the node held
	optional                  // the same, but zero leaves it alone
	action                    // written unless it is zero
	readOnly
)

var portInfoFields = []field{
	{"M_Key", 64, stored},
	{"GidPrefix", 64, stored},
	{"LID", 16, stored},
	{"MasterSMLID", 16, stored},
	{"CapabilityMask", 32, readOnly},
	{"DiagCode", 16, readOnly},
	{"M_KeyLeasePeriod", 16, stored},
	{"LocalPortNum", 8, readOnly},
	{"LinkWidthEnabled", 8, optional},
	{"LinkWidthSupported", 8, readOnly},
	{"LinkWidthActive", 8, readOnly},
	{"LinkSpeedSupported", 4, readOnly},
	{"PortState", 4, action},
	{"PortPhysicalState", 4, action},
	{"LinkDownDefaultState", 4, optional},
	{"M_KeyProtectBits", 2, stored},
	{"reserved", 3, stored},
	{"LMC", 3, stored},
	{"LinkSpeedActive", 4, readOnly},
	{"LinkSpeedEnabled", 4, optional},
	{"NeighborMTU", 4, stored},
	{"MasterSMSL", 4, stored},
	{"VLCap", 4, readOnly},
	{"InitType", 4, readOnly},
	{"VLHighLimit", 8, stored},
	{"VLArbitrationCaps", 16, readOnly},
	{"InitTypeReply", 4, stored},
	{"MTUCap", 4, readOnly},
	{"VLStallCount", 3, stored},
	{"HOQLife", 5, stored},
	{"OperationalVLs", 4, optional},
	{"PartitionEnforcementInbound", 1, stored},
	{"PartitionEnforcementOutbound", 1, stored},
	{"FilterRaw", 2, stored},
	{"M_KeyViolations", 16, stored},
	{"P_KeyViolations", 16, stored},
	{"Q_KeyViolations", 16, stored},
	{"GUIDCap", 8, readOnly},
	{"ClientReregister", 1, action},
	{"MulticastPKeyTrapSuppression", 2, stored},
	{"SubnetTimeOut", 5, stored},
	{"RespTimeValue", 8, readOnly},
	{"LocalPhyErrors", 4, stored},
	{"OverrunErrors", 4, stored},
	{"MaxCreditHint", 16, readOnly},
	{"LinkSpeedExt2", 5, readOnly},
	{"LinkSpeedExtEnabled2", 3, optional},
	{"LinkRoundTripLatency", 24, readOnly},
	{"CapabilityMask2", 16, readOnly},
	{"LinkSpeedExtActive", 4, readOnly},
	{"LinkSpeedExtSupported", 4, readOnly},
	{"reserved", 3, stored},
	{"LinkSpeedExtEnabled", 5, optional},
}

var switchInfoFields = []field{
	{"FDBCaps", 48, readOnly},
	{"LinearFDBTop", 16, stored},
	{"DefaultPorts", 24, stored},
	{"LifeTimeValue", 5, stored},
	{"PortStateChange", 1, action},
	{"OptimizedSLtoVLMapping", 2, readOnly},
	{"LIDsPerPort", 16, readOnly},
	{"EnforcementCaps", 32, readOnly},
	{"MulticastFDBTop", 16, stored},
}

// A change is one field that a Set wrote, or a block of a table.
type change struct {
	name, value string
	target      string // the kind of port or node
}

// decode returns what a Set wrote.
func decode(plan *fabric.Topology, w sim.Write) []change {
	node := plan.Node(w.At.Node)
	table := func(name, target string) []change { return []change{{name: name, target: target}} }
	switch w.Attribute {
	case 0x12:
		return changedFields(switchInfoFields, w, "switches")
	case 0x15:
		return changedFields(portInfoFields, w, portKind(plan, node, uint8(w.Modifier)))
	case 0x16:
		return table("P_KeyTable", portKind(plan, node, uint8(w.Modifier>>16)))
	case 0x17:
		return table("SLtoVLMappingTable", portKind(plan, node, uint8(w.Modifier)))
	case 0x18:
		return table("VLArbitrationTable", portKind(plan, node, uint8(w.Modifier)))
	case 0x19:
		return table("LinearForwardingTable", "switches")
	case 0x1b:
		return table("MulticastForwardingTable", "switches")
	}
	return table(fmt.Sprintf("attribute %#04x", w.Attribute), portKind(plan, node, 0))
}

func portKind(plan *fabric.Topology, n *fabric.Node, number uint8) string {
	switch {
	case n.Type != fabric.Switch:
		return "hosts"
	case number == 0:
		return "port 0"
	case n.Ports[number].Peer.IsZero():
		return "unused ports"
	case plan.Node(n.Ports[number].Peer.Node).Type == fabric.Switch:
		return "ports to switches"
	}
	return "ports to hosts"
}

func changedFields(fields []field, w sim.Write, target string) (changes []change) {
	offset := 0
	for _, f := range fields {
		asked, held := bitsOf(w.Data, offset, f.width), bitsOf(w.Before, offset, f.width)
		offset += f.width
		switch {
		case f.kind == readOnly, f.kind != stored && asked == 0, f.kind != action && asked == held:
		case f.name == "PortState":
			changes = append(changes, change{name: fmt.Sprint("PortState ", map[uint64]string{1: "Down", 2: "Init", 3: "Armed", 4: "Active"}[asked]), target: target})
		case slices.Contains([]string{"LID", "MasterSMLID", "LinearFDBTop"}, f.name): // each manager numbers the ports in its own way
			changes = append(changes, change{name: f.name, target: target})
		default:
			changes = append(changes, change{f.name, fmt.Sprintf("%#x", asked), target})
		}
	}
	return changes
}

func bitsOf(data [64]byte, offset, width int) uint64 {
	all := new(big.Int).SetBytes(data[:])
	all.Rsh(all, uint(8*len(data)-offset-width))
	return all.Mod(all, new(big.Int).Lsh(big.NewInt(1), uint(width))).Uint64()
}
