package engine

import (
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/program"
	"github.com/heddle-sm/heddle/fabric/internal/subnet"
)

// maxPasses bounds a sweep on a fabric that keeps changing under it. What is
// left over waits for the next.
const maxPasses = 32

// A sweep takes the fabric from whatever it is to what it should be. Each stage
// works on what differs, so the same sweep brings up ten thousand hosts and
// repairs one cable.
type sweep struct {
	*worker
	cause     string
	requested bool           // somebody waits for it
	quiet     bool           // it is worth reporting only if it finds something
	full      bool           // it reads everything
	audited   []*subnet.Node // if not full, the switches whose tables it reads

	writer     program.Writer
	tablesRead bool
	forecast   forecast
	loan       *loan // as recallLoan checked it: one offered since waits for the next pass
	repaying   bool  // the loan's entries are out of the switches
	strikes    map[*subnet.Port]int
	restarted  map[fabric.PortID]bool
	meter      *meter
	refusal    []fabric.Problem // why it went no further
}

// An outcome is what a stage says about the rest of its pass.
type outcome uint8

const (
	proceed outcome = iota
	again           // the model has changed or is in doubt: start over
	halt            // nothing more can be done for now
)

type stage struct {
	name string
	run  func(*sweep) (outcome, error)
}

func stages() []stage {
	return []stage{
		{"discover", (*sweep).discover},
		{"elect", (*sweep).elect},
		{"read tables", (*sweep).readTables},
		// From here on, only a master.
		{"recall loops", (*sweep).recallLoan},
		{"assign LIDs", (*sweep).assignLIDs},
		{"write partitions", (*sweep).writePartitions},
		{"shut out strangers", (*sweep).shutOutStrangers},
		{"configure ports", (*sweep).configurePorts},
		{"start routing", (*sweep).routeAhead},
		{"write lane tables", func(s *sweep) (outcome, error) { return s.wrote(s.writer.WriteQoS(s.term, s.config.QoS)) }},
		{"arm ports", func(s *sweep) (outcome, error) { return s.wrote(s.writer.Arm(s.term)) }},
		{"confirm cables", (*sweep).confirmCables},
		{"activate trunks", func(s *sweep) (outcome, error) { return s.wrote(s.writer.ActivateTrunks(s.term)) }},
		{"route and verify", (*sweep).route},
		{"write tables", (*sweep).writeTables},
		{"activate hosts", (*sweep).activateHosts},
		{"write multicast", (*sweep).writeMulticast},
		{"disable ports", (*sweep).switchPorts},
	}
}

func (s *sweep) run() (fabric.SweepReport, error) {
	defer s.meter.stop()
	defer s.forecast.computing.Wait()
	result, err := again, error(nil)
	for pass := 0; result == again && err == nil && pass < maxPasses; pass++ {
		result, err = s.pass()
	}
	if err != nil {
		return fabric.SweepReport{}, err
	}
	defer s.confirmLoan()
	s.meter.begin("publish", !s.quiet)
	local := s.subnet.Local
	return s.publish(result == proceed && (local.Node.Switch != nil || local.Peer != nil))
}

func (s *sweep) pass() (outcome, error) {
	for _, stage := range stages() {
		s.meter.begin(stage.name, !s.quiet)
		if result, err := stage.run(s); result != proceed || err != nil {
			return result, err
		}
	}
	s.subnet.Settle()
	return proceed, nil
}

// confirmCables takes no switch's word where a mistake would let a stranger into a partition.
func (s *sweep) confirmCables() (outcome, error) {
	return s.wrote(s.writer.ConfirmCables(s.term, !s.enforcement.policy.IsOpen()))
}

func (s *sweep) configurePorts() (outcome, error) {
	parameters := s.config.parameters()
	parameters.Enforce = !s.enforcement.policy.IsOpen()
	return s.wrote(s.writer.Configure(s.term, parameters))
}
