package mad_test

import (
	"encoding/hex"
	"testing"

	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// The sizes and offsets are those of the C structures in ib_types.h.
func TestRecordLayouts(t *testing.T) {
	for name, c := range map[string]struct {
		layout       *mad.Layout
		component    mad.Mask
		offset, size int
	}{
		"path":        {mad.PathRecord, mad.PathPreference, 57, 64},
		"member":      {mad.MCMemberRecord, mad.MemberProxyJoin, 49, 56},
		"service":     {mad.ServiceRecord, 1 << 36, 168, 176},
		"inform":      {mad.InformInfo, mad.InformProducer, 33, 40},
		"subscriber":  {mad.InformInfoRecord, 1 << 15, 57, 64},
		"node":        {mad.NodeRecord, mad.NodeRecordDescription, 44, 112},
		"port":        {mad.PortInfoRecord, mad.PortRecordCapabilityMask2, 64, 72},
		"link":        {mad.LinkRecord, mad.LinkToLID, 4, 8},
		"switch":      {mad.SwitchInfoRecord, 1 << 20, 22, 24},
		"linear":      {mad.LFTRecord, mad.LFTData, 8, 72},
		"multicast":   {mad.MFTRecord, mad.MFTData, 8, 72},
		"keys":        {mad.PKeyTableRecord, mad.PKeyData, 8, 72},
		"lanes":       {mad.SLToVLRecord, mad.SLToVLData, 8, 16},
		"arbitration": {mad.VLArbitrationRecord, mad.ArbitrationData, 8, 72},
		"GUIDs":       {mad.GUIDInfoRecord, mad.GUIDFirst, 8, 72},
		"manager":     {mad.SMInfoRecord, mad.SMRecordPriority, 24, 32},
		"trace":       {mad.TraceRecord, mad.TraceExitPort, 45, 48},
		"class":       {mad.ClassPortInfo, mad.ClassRespTime, 7, 72},
	} {
		if offset := c.layout.Size() - len(c.layout.New().From(c.component)); c.layout.Size() != c.size || offset != c.offset {
			t.Errorf("%s: offset %d in %d bytes, want %d in %d", name, offset, c.layout.Size(), c.offset, c.size)
		}
	}
}

func TestComponentsThatStraddleBytes(t *testing.T) {
	r := mad.MCMemberRecord.New()
	r.Set(mad.MemberSL, 0xF)
	r.Set(mad.MemberHopLimit, 0xFF)
	r.Set(mad.MemberFlowLabel, 0xF12345)
	if got := hex.EncodeToString(r.Bytes[43:49]); got != "00f12345ff00" || r.Get(mad.MemberFlowLabel) != 0x12345 {
		t.Errorf("got %s and flow label %#x", got, r.Get(mad.MemberFlowLabel))
	}
}

func TestRateAndMTUCodes(t *testing.T) {
	for gbps, want := range map[float64]uint8{0: 2, 2.5: 2, 10: 3, 40: 7, 56: 12, 100: 16, 150: 10, 400: 21, 800: 23, 2400: 24} {
		if got := mad.RateCode(gbps); got != want {
			t.Errorf("%g Gb/s has code %d, want %d", gbps, got, want)
		}
	}
	for size, want := range map[uint16]uint8{0: 1, 256: 1, 2047: 3, 2048: 4, 4096: 5, 9000: 5} {
		if got := mad.MTUCode(size); got != want {
			t.Errorf("MTU %d has code %d, want %d", size, got, want)
		}
	}
}
