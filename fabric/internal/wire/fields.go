package wire

import (
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

// Fields is a set of the fields of PortSettings.
type Fields uint32

// The fields, in the order of settingFields.
const (
	FieldLID Fields = 1 << iota
	FieldLMC
	FieldMKey
	FieldGIDPrefix
	FieldSMLID
	FieldMKeyLease
	FieldSMSL
	FieldSubnetTimeout
	FieldMKeyProtection
	FieldMTU
	FieldVLs
	FieldVLHighLimit
	FieldHOQLife
	FieldVLStallCount
	FieldPhyErrorThreshold
	FieldOverrunThreshold
	FieldEnforceInbound
	FieldEnforceOutbound
	FieldEnabledWidths
	FieldEnabledSpeeds
	FieldFDR10
	FieldDownState
)

// LinkParameters are the fields that must not change on an Active link.
const LinkParameters = FieldMTU | FieldVLs

// LinkLimits are the fields that count from a link's next training.
const LinkLimits = FieldEnabledWidths | FieldEnabledSpeeds | FieldFDR10 | FieldDownState

type settingField struct {
	name string // the specification's
	same func(s, t *PortSettings) bool
	copy func(to, from *PortSettings)
}

func field[T comparable](name string, in func(*PortSettings) *T) settingField {
	return settingField{
		name: name,
		same: func(s, t *PortSettings) bool { return *in(s) == *in(t) },
		copy: func(to, from *PortSettings) { *in(to) = *in(from) },
	}
}

var settingFields = [...]settingField{
	field("LID", func(s *PortSettings) *fabric.LID { return &s.LID }),
	field("LMC", func(s *PortSettings) *uint8 { return &s.LMC }),
	field("M_Key", func(s *PortSettings) *uint64 { return &s.MKey }),
	field("GIDPrefix", func(s *PortSettings) *uint64 { return &s.GIDPrefix }),
	field("MasterSMLID", func(s *PortSettings) *fabric.LID { return &s.SMLID }),
	field("M_KeyLeasePeriod", func(s *PortSettings) *uint16 { return &s.MKeyLease }),
	field("MasterSMSL", func(s *PortSettings) *uint8 { return &s.SMSL }),
	field("SubnetTimeOut", func(s *PortSettings) *uint8 { return &s.SubnetTimeout }),
	field("M_KeyProtectBits", func(s *PortSettings) *uint8 { return &s.MKeyProtection }),
	field("NeighborMTU", func(s *PortSettings) *uint16 { return &s.MTU }),
	field("OperationalVLs", func(s *PortSettings) *uint8 { return &s.VLs }),
	field("VLHighLimit", func(s *PortSettings) *uint8 { return &s.VLHighLimit }),
	field("HOQLife", func(s *PortSettings) *uint8 { return &s.HOQLife }),
	field("VLStallCount", func(s *PortSettings) *uint8 { return &s.VLStallCount }),
	field("LocalPhyErrors", func(s *PortSettings) *uint8 { return &s.PhyErrorThreshold }),
	field("OverrunErrors", func(s *PortSettings) *uint8 { return &s.OverrunThreshold }),
	field("PartitionEnforcementInbound", func(s *PortSettings) *bool { return &s.EnforceInbound }),
	field("PartitionEnforcementOutbound", func(s *PortSettings) *bool { return &s.EnforceOutbound }),
	field("LinkWidthEnabled", func(s *PortSettings) *Widths { return &s.DisabledWidths }),
	field("LinkSpeedEnabled", func(s *PortSettings) *Speeds { return &s.DisabledSpeeds }),
	field("FDR10", func(s *PortSettings) *bool { return &s.LimitsFDR10 }),
	field("LinkDownDefaultState", func(s *PortSettings) *bool { return &s.SleepsWhenDown }),
}

// Diff returns the fields in which two settings differ.
func (s *PortSettings) Diff(t *PortSettings) (differing Fields) {
	if *s == *t {
		return 0
	}
	for i, f := range &settingFields {
		if !f.same(s, t) {
			differing |= 1 << i
		}
	}
	return differing
}

// With returns the settings with some fields as other has them: s itself, if there are none.
func (s *PortSettings) With(fields Fields, other *PortSettings) *PortSettings {
	if fields == 0 {
		return s
	}
	mixed := *s
	for i, f := range &settingFields {
		if fields>>i&1 != 0 {
			f.copy(&mixed, other)
		}
	}
	return &mixed
}

func (f Fields) String() string {
	var names []string
	for i, field := range &settingFields {
		if f>>i&1 != 0 {
			names = append(names, field.name)
		}
	}
	return strings.Join(names, ", ")
}
