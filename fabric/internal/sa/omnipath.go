package sa

import (
	"math/bits"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/mad/opa"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// newOmniPathHandlers returns those of requests in Omni-Path's own form. Hosts
// and the vendor's tools join, register and subscribe in InfiniBand's.
func (a *Administrator) newOmniPathHandlers() handlers {
	maps := mad.PortTableRecord(opa.MapSize)
	return handlers{
		mad.AttrClassPortInfo:       {name: "ClassPortInfo", layout: mad.OmniClassPortInfo, get: omniClassPortInfo},
		mad.AttrPathRecord:          {name: "PathRecord", layout: mad.OmniPathRecord, get: a.paths},
		mad.AttrTraceRecord:         {name: "TraceRecord", layout: mad.OmniTraceRecord, trace: a.omniTrace},
		mad.AttrNodeRecord:          {name: "NodeRecord", layout: mad.OmniNodeRecord, briefByLID: true, get: nodeRecords(copyNodeInfo)},
		mad.AttrPortInfoRecord:      {name: "PortInfoRecord", layout: mad.OmniPortInfoRecord, briefByLID: true, get: portInfoRecords(copyOmniPortInfo)},
		mad.AttrLinkRecord:          {name: "LinkRecord", layout: mad.OmniLinkRecord, briefByLID: true, get: linkRecords},
		mad.AttrSwitchInfoRecord:    {name: "SwitchInfoRecord", layout: mad.OmniSwitchInfoRecord, briefByLID: true, get: switchInfoRecords},
		mad.AttrSMInfoRecord:        {name: "SMInfoRecord", layout: mad.OmniSMInfoRecord, briefByLID: true, get: smInfoRecords},
		mad.AttrLFTRecord:           {name: "LFTRecord", layout: mad.OmniLFTRecord, get: lftRecords},
		mad.AttrMFTRecord:           {name: "MFTRecord", layout: mad.OmniMFTRecord, get: a.omniMFTRecords},
		mad.AttrPKeyTableRecord:     {name: "PKeyTableRecord", layout: mad.OmniPKeyTableRecord, briefByLID: true, get: forManagers(pkeyRecords)},
		mad.AttrSLToSCRecord:        {name: "SLtoSCRecord", layout: maps, briefByLID: true, get: levelRecords(opa.AttrSLToSC)},
		mad.AttrSCToSLRecord:        {name: "SCtoSLRecord", layout: maps, briefByLID: true, get: levelRecords(opa.AttrSCToSL)},
		mad.AttrSCToSCRecord:        {name: "SCtoSCRecord", layout: maps, get: scToSCRecords},
		mad.AttrSCToVLtRecord:       {name: "SCtoVLtRecord", layout: maps, get: portTableRecords(opa.AttrSCToVLt)},
		mad.AttrSCToVLntRecord:      {name: "SCtoVLntRecord", layout: maps, get: portTableRecords(opa.AttrSCToVLnt)},
		mad.AttrVLArbitrationRecord: {name: "VLArbitrationRecord", layout: mad.PortTableRecord(opa.ArbitrationSize), get: portTableRecords(mad.AttrVLArbitration)},
		mad.AttrBufferControlRecord: {name: "BufferControlRecord", layout: mad.PortTableRecord(opa.BufferControlSize), get: portTableRecords(opa.AttrBufferControl)},
		mad.AttrVirtualFabricRecord: {name: "VFInfoRecord", layout: mad.VirtualFabricRecord, get: virtualFabricRecords},
		mad.AttrFabricInfoRecord:    {name: "FabricInfoRecord", layout: mad.FabricInfoRecord, get: fabricInfoRecord},
		mad.AttrCongestionRecord:    {name: "CongestionInfoRecord", layout: mad.PortTableRecord(4), briefByLID: true, get: congestionRecords},
		// Heddle reads neither, and opareport gives up if it is refused them.
		mad.AttrSCToVLrRecord:   {name: "SCtoVLrRecord", layout: maps, get: noRecords},
		mad.AttrCableInfoRecord: {name: "CableInfoRecord", layout: mad.PortTableRecord(opa.BlockSize), get: noRecords},
	}
}

// fitToOmniPath changes the handlers of InfiniBand's form that pass on what a node said, since it said it in Omni-Path's.
func (hs handlers) fitToOmniPath() {
	hs[mad.AttrNodeRecord].get = nodeRecords(convertNodeInfo)
	hs[mad.AttrPortInfoRecord].get = selectingByCapability(portInfoRecords(convertPortInfo))
	delete(hs, mad.AttrSwitchInfoRecord)
	delete(hs, mad.AttrSLToVLRecord)
	delete(hs, mad.AttrVLArbitrationRecord)
}

func noRecords(*query) mad.Status { return 0 }

// omniClassPortInfo does not offer Omni-Path's PathRecord, which only LIDs of
// more than 16 bits need. So Linux asks for paths as it does of the vendor's manager.
func omniClassPortInfo(q *query) mad.Status {
	const hasMask2 = 1 << 2
	r := q.blank()
	r.Set(mad.ClassBaseVersion, opa.Version)
	r.Set(mad.ClassVersion, opa.Version)
	r.Set(mad.ClassCapabilityMask, hasMask2|mad.SACapMulticast|mad.SACapCapabilityMaskMatch)
	r.Set(mad.ClassCapabilityMask2, mad.SACap2QoS|mad.SACap2MulticastTop|mad.SACap2FullPortInfo|mad.SACap2ExtendedSpeeds|mad.SACap2SendOnlyFullMember)
	r.Set(mad.ClassRespTime, respTime)
	q.add(r)
	return 0
}

// omniTrace refuses where InfiniBand's form has an empty table. It also reverses the
// bytes of each node's ID, which the vendor's tools alone of all fields do not swap.
func (a *Administrator) omniTrace(q *query) mad.Status {
	if status := a.trace(q); status != 0 {
		return status
	}
	if q.records == 0 {
		return mad.StatusNoRecords
	}
	for hop := range slices.Chunk(q.reply[mad.SAHeaderSize:], q.layout.Size()) {
		r := q.layout.View(hop)
		r.Set(mad.TraceNodeID, bits.ReverseBytes64(r.Get(mad.TraceNodeID)))
	}
	return 0
}

// manages reports whether the requester holds the full management key. Only a host that its
// switch allows to manage the fabric can, and it could ask the ports themselves for their keys.
func (q *query) manages() bool {
	return q.trusted || q.Topology.PKeys(q.requester).Find(fabric.DefaultPartition).IsFull()
}

// forManagers stands in for the SA_Key, which the vendor's tools cannot send.
func forManagers(op operation) operation {
	return func(q *query) mad.Status {
		if !q.manages() {
			return mad.StatusDenied
		}
		return op(q)
	}
}

func copyOmniPortInfo(r mad.Record, info *wire.PortInfo) {
	copy(r.Bytes[mad.OmniPortInfoOffset:], info.Raw)
}

func convertNodeInfo(r mad.Record, info wire.Raw) {
	var room [mad.MaxRecordSize]byte
	own := mad.OmniNodeRecord.View(room[:])
	copyNodeInfo(own, info)
	r.Take(own, mad.NodeRecordAllInfo)
}

// convertPortInfo keeps the addresses, states and capabilities. InfiniBand has no codes for the rest.
func convertPortInfo(r mad.Record, info *wire.PortInfo) {
	var own [opa.PortInfoSize]byte
	copy(own[:], info.Raw)
	var p mad.PortInfo
	p.SetGIDPrefix(info.Settings.GIDPrefix)
	p.SetLID(uint16(info.Settings.LID))
	p.SetLMC(info.Settings.LMC)
	p.SetMasterSMLID(uint16(info.Settings.SMLID))
	p.SetCapabilityMask(opa.PortCapabilities.Of(own[:]))
	p.SetPortState(uint8(info.State))
	p.SetPortPhysicalState(opa.StatePhysical.Of(opa.PortStates(own[:])))
	copy(r.From(mad.PortRecordMKey), p[:])
}

// convertNotice keeps what happened and to whom. A vendor's own trap has no issuer afterwards, and so goes to nobody.
func convertNotice(trap wire.Raw) (n mad.Notice) {
	var own [opa.NoticeSize]byte
	copy(own[:], trap)
	if !opa.NoticeIsGeneric.Of(own[:]) {
		return n
	}
	number, issuer := opa.NoticeTrap.Of(own[:]), lidOf(uint64(opa.NoticeIssuerLID.Of(own[:])))
	n = mad.NewNotice(number, opa.NoticeType.Of(own[:]), uint8(opa.NoticeProducer.Of(own[:])), uint16(issuer))
	switch number {
	case mad.TrapLinkIntegrity, mad.TrapBufferOverrun, mad.TrapFlowControlWatchdog:
		n.SetPortNumber(opa.NoticePort.Of(own[:]))
	case mad.TrapLocalChange:
		n.SetLocalChange(opa.NoticeCapabilities.Of(own[:]), 0)
	}
	return n
}
