package verify

import (
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/internal/plan"
)

// checkAliases proves that no GUID would name two ports, or be in one port's table twice.
func checkAliases(p, last *plan.Plan) error {
	if last != nil && last.Aliases == p.Aliases {
		return nil
	}
	t, given := p.Observed.Topology, map[fabric.GUID]bool{}
	for id, table := range p.Aliases.ByPort {
		for _, block := range table {
			for _, guid := range block {
				if _, isPort := t.ByPortGUID(guid); guid != 0 && (isPort || given[guid]) {
					return fmt.Errorf("%s would have the alias %v, which is in use", t.PortName(id), guid)
				}
				given[guid] = true
			}
		}
	}
	return nil
}
