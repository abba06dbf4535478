package fabric

import (
	"cmp"
	"slices"
)

// An Item is one thing that the master wants a port or a switch to hold.
type Item struct {
	Port PortID // port 0 for what concerns a whole switch
	Kind ItemKind
}

// Compare orders items by port, then by kind.
func (i Item) Compare(other Item) int {
	return cmp.Or(i.Port.Compare(other.Port), cmp.Compare(i.Kind, other.Kind))
}

// An ItemKind is a stable name that programs can match on.
type ItemKind string

// The kinds of item. A node that refuses an essential one is left out of the fabric.
const (
	ItemLID          ItemKind = "lid"
	ItemPKeys        ItemKind = "p_keys"
	ItemPortState    ItemKind = "port_state"
	ItemLFT          ItemKind = "lft"
	ItemMFT          ItemKind = "mft"
	ItemPortSettings ItemKind = "port_settings" // the fields of PortInfo other than the LID and the states

	// The rest are optional.
	ItemPhysicalState     ItemKind = "physical_state" // disabled, or enabled again
	ItemAliasGUIDs        ItemKind = "alias_guids"
	ItemMFTTop            ItemKind = "mft_top"
	ItemSLToVL            ItemKind = "sl_to_vl"
	ItemVLArbitration     ItemKind = "vl_arbitration"
	ItemReregistration    ItemKind = "client_reregister"
	ItemSwitchLifetime    ItemKind = "switch_lifetime"
	ItemPortOptions       ItemKind = "port_options"  // the fields of PortInfo that a port can serve without
	ItemLinkReset         ItemKind = "link_reset"    // the MTU and VLs of a link that is Active with others
	ItemDefaultPKey       ItemKind = "default_p_key" // the P_Key table, while there are no partitions to enforce
	ItemMFTEntries        ItemKind = "mft_entries"   // all of them: an MFT with too few is safe
	ItemCongestionControl ItemKind = "congestion_control"
)

// Label returns the specification's name for the item, for a message.
func (k ItemKind) Label() string {
	return cmp.Or(map[ItemKind]string{
		ItemLID: "LID", ItemPKeys: "P_Keys", ItemPortState: "PortState", ItemLFT: "LFT", ItemMFT: "MFT", ItemPortSettings: "PortInfo",
		ItemPhysicalState: "PortPhysicalState", ItemMFTTop: "MulticastFDBTop", ItemSLToVL: "SL2VL table", ItemAliasGUIDs: "alias GUIDs",
		ItemVLArbitration: "VL arbitration", ItemReregistration: "ClientReregister", ItemSwitchLifetime: "LifeTimeValue",
		ItemPortOptions: "PortInfo", ItemLinkReset: "MTU and VLs", ItemDefaultPKey: "P_Keys", ItemMFTEntries: "MFT",
		ItemCongestionControl: "congestion control",
	}[k], string(k))
}

// IsOptional reports whether a node stays in the fabric if it refuses such an item.
func (k ItemKind) IsOptional() bool {
	return slices.Contains([]ItemKind{
		ItemPhysicalState, ItemAliasGUIDs, ItemMFTTop, ItemSLToVL, ItemVLArbitration, ItemReregistration,
		ItemSwitchLifetime, ItemPortOptions, ItemLinkReset, ItemDefaultPKey, ItemMFTEntries, ItemCongestionControl,
	}, k)
}

// An ItemState says how far an item has come.
type ItemState uint8

// The states of an item.
const (
	InForce    ItemState = iota // the fabric has confirmed it
	Pending                     // it waits for another item, or for an answer
	Refused                     // the node said no, or holds something else
	DoesNotFit                  // the node has no room for it
)

func (s ItemState) String() string {
	return nameOf(s, "in force", "pending", "refused", "does not fit")
}

// An ItemOutcome is what came of one item.
type ItemOutcome struct {
	Item   Item
	State  ItemState
	Status uint16 // of the refusing MAD, if there was one
	Reason string // printable, and names the node; empty if it is in force or only waits its turn
}

// An Outcome is what came of a plan. It lists, in order, the items that are not in force.
// If there could be no plan it lists only the zero Item, which then stands for every other.
type Outcome []ItemOutcome

// Of returns the outcome of one planned item.
func (o Outcome) Of(item Item) ItemOutcome {
	at, listed := slices.BinarySearchFunc(o, item, func(have ItemOutcome, want Item) int { return have.Item.Compare(want) })
	switch {
	case listed:
		return o[at]
	case len(o) > 0 && o[0].Item == Item{}:
		return ItemOutcome{Item: item, State: o[0].State, Reason: o[0].Reason}
	}
	return ItemOutcome{Item: item}
}
