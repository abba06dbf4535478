package infiniband

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/mad"
	"github.com/heddle-sm/heddle/fabric/internal/smp"
	"github.com/heddle-sm/heddle/fabric/internal/wire"
)

// A congestionSet is one attribute to write.
type congestionSet struct {
	name      string
	attribute mad.Attribute
	modifier  uint32
	data      mad.CongestionData
	stored    func(shown *mad.CongestionData) bool
}

// A congestionWrite sends one agent its Sets in turn, and stops at the first that fails.
type congestionWrite struct {
	jobs *smp.Batch
	to   smp.Target
	key  uint64
	done func(error)
}

func (b *batch) WriteCongestion(to wire.CongestionAgent, want *fabric.CongestionControl, reply func(error)) {
	w := &congestionWrite{jobs: b.jobs, to: smp.Target{GSI: to.Address, Hasty: true, Pace: to.Pace}, key: want.Key, done: reply}
	// The table comes first, since the settings turn it on.
	sets := append(congestionTable(want.Table), caCongestion(&want.CA))
	if to.Switch {
		sets = []congestionSet{switchCongestion(&want.Switch, to.Ports)}
	}
	if want.Key == 0 {
		w.send(sets)
		return
	}
	w.ask(mad.Get, &congestionSet{attribute: mad.AttrCongestionKey}, func(held *mad.CongestionData) {
		if (*mad.CongestionKeyInfo)(held).Key() != want.Key {
			sets = slices.Insert(sets, 0, congestionKey(held, want.Key))
		}
		w.send(sets)
	})
}

func (w *congestionWrite) send(sets []congestionSet) {
	if len(sets) == 0 {
		w.done(nil)
		return
	}
	w.ask(mad.Set, &sets[0], func(shown *mad.CongestionData) {
		if sets[0].stored(shown) {
			w.send(sets[1:])
		} else {
			w.done(fmt.Errorf("%s: %w", sets[0].name, wire.ErrNotStored))
		}
	})
}

func (w *congestionWrite) ask(method mad.Method, s *congestionSet, then func(*mad.CongestionData)) {
	w.jobs.Add(&smp.Job{
		To: w.to, Count: 1,
		Ask: func(_ int, m *mad.MAD) {
			m.Reset(mad.ClassCongestion)
			m.Ask(method, s.attribute, s.modifier)
			m.SetCCKey(w.key)
			*m.CongestionData() = s.data
		},
		WholeReply: func(m *mad.MAD, err error) {
			if errors.Is(err, wire.ErrTimeout) {
				err = fmt.Errorf("%w: it has no such agent, or another CC_Key", err)
			}
			if err != nil {
				w.done(err)
				return
			}
			then(m.CongestionData())
		},
	})
}

// congestionKey keeps the protection and the lease that the port has.
func congestionKey(held *mad.CongestionData, key uint64) congestionSet {
	info := mad.CongestionKeyInfo(*held)
	info.SetKey(key)
	return congestionSet{"CongestionKeyInfo", mad.AttrCongestionKey, 0, mad.CongestionData(info), func(shown *mad.CongestionData) bool {
		return (*mad.CongestionKeyInfo)(shown).Key() == key
	}}
}

func switchCongestion(want *fabric.SwitchCongestion, ports uint8) congestionSet {
	var s mad.SwitchCongestionSetting
	s.SetControlMap(uint32(want.Given))
	for port := range ports + 1 {
		if want.VictimPorts.Has(port) {
			s.SetVictim(port)
		}
		if want.CreditPorts.Has(port) {
			s.SetCredit(port)
		}
	}
	s.SetThreshold(want.Threshold)
	s.SetPacketSize(want.PacketSize)
	s.SetStarvationThreshold(want.StarvationThreshold)
	s.SetStarvationDelay(uint16(want.StarvationDelay))
	s.SetMarkingRate(want.MarkingRate)
	return congestionSet{"SwitchCongestionSetting", mad.AttrSwitchCongestion, 0, mad.CongestionData(s), func(shown *mad.CongestionData) bool {
		for bit := range mad.SwitchCongestionParts {
			if want.Given>>bit&1 != 0 && !bytes.Equal(s.Part(bit), (*mad.SwitchCongestionSetting)(shown).Part(bit)) {
				return false
			}
		}
		return true
	}}
}

func caCongestion(want *fabric.CACongestion) congestionSet {
	var s mad.CACongestionSetting
	s.SetPerSL(want.PerSL)
	s.SetControlMap(want.Given)
	for sl, e := range want.SLs {
		s.SetEntry(sl, e.Timer, e.Increase, e.Trigger, e.Minimum)
	}
	return congestionSet{"CACongestionSetting", mad.AttrCACongestion, 0, mad.CongestionData(s), func(data *mad.CongestionData) bool {
		shown := (*mad.CACongestionSetting)(data)
		for sl := range want.SLs {
			if want.Given>>sl&1 != 0 && !bytes.Equal(s.Entry(sl), shown.Entry(sl)) {
				return false
			}
		}
		return shown.PerSL() == want.PerSL
	}}
}

// congestionTable sends an empty table as one entry with no delay.
func congestionTable(table []fabric.CongestionDelay) (sets []congestionSet) {
	if len(table) == 0 {
		table = []fabric.CongestionDelay{0}
	}
	for delays := range slices.Chunk(table, mad.DelaysPerBlock) {
		var block mad.CongestionTableBlock
		block.SetLimit(uint16(len(table) - 1))
		for i, delay := range delays {
			block.SetDelay(i, uint16(delay))
		}
		stored := func(data *mad.CongestionData) bool {
			for i, delay := range delays {
				if (*mad.CongestionTableBlock)(data).Delay(i) != uint16(delay) {
					return false
				}
			}
			return true
		}
		sets = append(sets, congestionSet{"CongestionControlTable", mad.AttrCongestionTable, uint32(len(sets)), mad.CongestionData(block), stored})
	}
	return sets
}
