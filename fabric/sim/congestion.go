package sim

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
)

// congestionBlocks is the size of a CA's Congestion Control Table.
const congestionBlocks = 2

// congestionSettings are stored and shown, and slow no packet.
type congestionSettings struct {
	key      mad.CongestionKeyInfo
	ofSwitch mad.SwitchCongestionSetting
	ofCA     mad.CACongestionSetting
	table    [congestionBlocks]mad.CongestionTableBlock
	limit    uint16
}

// serveCongestion is a node's congestion control agent.
func (f *Fabric) serveCongestion(at *port, m *message) {
	n, set := at.node, m.Method() == mad.Set
	if !set && m.Method() != mad.Get || n.habits.Lacks.has(CongestionControl) || n.spec.Type == fabric.Router {
		return
	}
	own := at.agent.port
	if own.congestion == nil {
		own.congestion = new(congestionSettings)
	}
	s := own.congestion
	if key := s.key.Key(); key != 0 && key != m.CCKey() && (set || s.key.Protected()) {
		return
	}
	switch {
	case m.BaseVersion() != 1 || m.ClassVersion() != mad.ClassCongestion.Version():
		f.answer(at.agent, m, mad.StatusBadVersion)
	case set && n.habits.Refuses.has(CongestionControl):
		f.answer(at.agent, m, mad.StatusInvalidValue)
	default:
		f.answer(at.agent, m, s.serve(&m.MAD, set && !n.habits.Ignores.has(CongestionControl), n.isSwitch()))
	}
}

func (s *congestionSettings) serve(m *mad.MAD, set, isSwitch bool) mad.Status {
	switch data, attribute := m.CongestionData(), m.Attribute(); {
	case attribute == mad.AttrCongestionInfo && !set:
		*data = mad.CongestionData{2: congestionBlocks}
	case attribute == mad.AttrCongestionKey:
		if set {
			s.key = mad.CongestionKeyInfo(*data)
		}
		*data = mad.CongestionData(s.key)
	case attribute == mad.AttrSwitchCongestion && isSwitch:
		if set {
			s.setSwitch((*mad.SwitchCongestionSetting)(data))
		}
		*data = mad.CongestionData(s.ofSwitch)
	case attribute == mad.AttrCACongestion && !isSwitch:
		if set {
			s.setCA((*mad.CACongestionSetting)(data))
		}
		*data = mad.CongestionData(s.ofCA)
	case attribute == mad.AttrCongestionTable && !isSwitch:
		return s.serveTable(m.Modifier(), (*mad.CongestionTableBlock)(data), set)
	default:
		return mad.StatusUnsupportedAttribute
	}
	return 0
}

func (s *congestionSettings) setSwitch(asked *mad.SwitchCongestionSetting) {
	s.ofSwitch.SetControlMap(asked.ControlMap())
	for bit := range mad.SwitchCongestionParts {
		if asked.ControlMap()>>bit&1 != 0 {
			copy(s.ofSwitch.Part(bit), asked.Part(bit))
		}
	}
}

func (s *congestionSettings) setCA(asked *mad.CACongestionSetting) {
	s.ofCA.SetPerSL(asked.PerSL())
	s.ofCA.SetControlMap(asked.ControlMap())
	for sl := range 16 {
		if asked.ControlMap()>>sl&1 != 0 {
			copy(s.ofCA.Entry(sl), asked.Entry(sl))
		}
	}
}

func (s *congestionSettings) serveTable(index uint32, block *mad.CongestionTableBlock, set bool) mad.Status {
	if index >= congestionBlocks || set && block.Limit() >= congestionBlocks*mad.DelaysPerBlock {
		return mad.StatusInvalidValue
	}
	if set {
		s.table[index], s.limit = *block, block.Limit()
	}
	*block = s.table[index]
	block.SetLimit(s.limit)
	return 0
}
