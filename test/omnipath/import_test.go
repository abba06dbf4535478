package omnipath

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// keys returns each node's P_Keys as its port shows them: the one at index 0, and then the others in order.
func (s site) keys(t *testing.T) (tables []string) {
	t.Helper()
	for e := range s.topology(t).Endpoints() {
		table := captures(`\b0x([0-9a-f]{4})\b`, strings.Join(captures(`\d+- +\d+: (.*)`, s.Run(t, "opasmaquery", "-o", "pkey", "-l", fmt.Sprint(e.LID))), " "))
		slices.Sort(table[1:])
		tables = append(tables, fmt.Sprint(e.Node.Name(), " ", table[0], slices.DeleteFunc(table[1:], func(key string) bool { return key == "0000" })))
	}
	slices.Sort(tables)
	return tables
}

func TestImportedSettingsGiveTheKeysThatOPAFMGives(t *testing.T) {
	const groups = `
<DeviceGroup><Name>Rack</Name><NodeDesc>node000[08-11]*</NodeDesc></DeviceGroup>
<DeviceGroup><Name>Disks</Name><NodeDesc>node00003 hfi1_0</NodeDesc><NodeDesc>*9 hfi1_?</NodeDesc></DeviceGroup>
<DeviceGroup><Name>Both</Name><IncludeGroup>Rack</IncludeGroup><IncludeGroup>Disks</IncludeGroup></DeviceGroup>`
	const fabrics = `
<VirtualFabric><Name>Tenant</Name><Enable>1</Enable><PKey>20</PKey><Security>1</Security><Member>Rack</Member><Application>Compute</Application></VirtualFabric>
<VirtualFabric><Name>Files</Name><Enable>1</Enable><Security>1</Security><Member>Disks</Member><LimitedMember>Both</LimitedMember><Application>Storage</Application></VirtualFabric>
<VirtualFabric><Name>Loose</Name><Enable>1</Enable><Security>0</Security><Member>Disks</Member><LimitedMember>Rack</LimitedMember><Application>ibacm</Application></VirtualFabric>`
	for name, c := range map[string]struct {
		changes []string
		want    string
	}{
		"as shipped":   {nil, "node00010 hfi1_0 8001[7fff ffff]"},
		"with tenants": {[]string{"DeviceGroups", groups, "VirtualFabrics", fabrics}, "node00010 hfi1_0 8020[0002 7fff 8001 8003 ffff]"},
	} {
		t.Run(name, func(t *testing.T) {
			theirs := serve(t, "--read-only", "--sm-key", "0")
			fm := theirs.At("").StartOPAFM(t, append(c.changes, "Pm/Start", "0", "Priority", "6")...)
			fm.AwaitSweep(t, 0)
			theirs.heddle.Run(t, "sweep")
			want := theirs.keys(t)
			if !slices.Contains(want, c.want) {
				t.Fatalf("opa-fm has not given %s: %q", c.want, want)
			}

			command := []string{"import", "opafm", fm.Settings}
			if c.changes != nil {
				snapshot := save(t, "snapshot.xml", theirs.Run(t, "opareport", "-q", "-o", "snapshot"))
				command = append(command, "--snapshot", snapshot, "--partitions", filepath.Join(t.TempDir(), "partitions.conf"))
			}
			ours := serve(t, "--config", save(t, "heddle.yaml", theirs.heddle.Run(t, command...)))
			if status := ours.heddle.AwaitUp(t); len(status.Problems) > 0 {
				t.Errorf("%+v", status.Problems)
			}
			if got := ours.keys(t); !slices.Equal(got, want) {
				t.Errorf("Heddle gives\n%s\nand opa-fm\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
			ours.shows(t, "opasaquery -o sminfo", "Priority: 6 ")
			if _, err := theirs.heddle.Try(command...); c.changes != nil && (err == nil || !strings.Contains(err.Error(), "exists")) {
				t.Errorf("a second import over the partitions file: %v", err)
			}
		})
	}
}
