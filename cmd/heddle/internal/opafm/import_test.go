package opafm

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/heddle-sm/heddle/cmd/heddle/internal/migration"
	"github.com/heddle-sm/heddle/fabric/files"
)

const site = `<?xml version="1.0" encoding="utf-8"?>
<Config><Common>
  <Applications><Application><Name>AllOthers</Name><Select>UnmatchedMGID</Select></Application></Applications>
  <DeviceGroups>
    <DeviceGroup><Name>All</Name><Select>All</Select></DeviceGroup>
    <DeviceGroup><Name>Managers</Name><Select>AllMgmtAllowed</Select></DeviceGroup>
    <DeviceGroup><Name>Disks</Name><PortGUID>0x117501</PortGUID><NodeDesc>oss1 hfi1_0</NodeDesc><IncludeGroup>Disks</IncludeGroup></DeviceGroup>
  </DeviceGroups>
  <VirtualFabrics>
    <VirtualFabric><Name>Scratch space</Name><Enable>1</Enable><PKey>10</PKey><Security>1</Security><Bandwidth>20%</Bandwidth>
      <Member>Disks</Member><LimitedMember>All</LimitedMember><Application>AllOthers</Application></VirtualFabric>
    <VirtualFabric><Name>Open</Name><Enable>1</Enable><LimitedMember>All</LimitedMember></VirtualFabric>
    <VirtualFabric><Name>Later</Name><Enable>1</Enable><Standby>1</Standby><PKey>0x1</PKey><Member>All</Member></VirtualFabric>
    <VirtualFabric><Name>Admin</Name><Enable>1</Enable><PKey>0x7FFF</PKey><Security>1</Security><Member>Managers</Member><LimitedMember>All</LimitedMember></VirtualFabric>
  </VirtualFabrics>
  <Shared><Priority>2</Priority></Shared>
  <Sm><Priority>3</Priority><Lmc>1</Lmc><RoutingAlgorithm>FatTree</RoutingAlgorithm><SweepInterval>300</SweepInterval><HoqLife>16ms</HoqLife>
    <SmKey>0x5ec2e7</SmKey><MKey>7</MKey><PmKey>0x5ec2e8</PmKey><!--more-->
    <Multicast><MulticastGroup><Create>1</Create><MTU>4096</MTU><Rate>100g</Rate></MulticastGroup></Multicast></Sm>
</Common>
<Fm><Shared><Start>0</Start><Name>fm0</Name></Shared></Fm>
<Fm><Shared><Start>1</Start><Name>fm1</Name><Hfi>2</Hfi><Port>1</Port><Priority> 9 </Priority><SubnetPrefix>0xfe80000000001001</SubnetPrefix></Shared></Fm>
</Config>
`

func importText(text string) (Result, error) {
	return Import("opafm.xml", strings.NewReader(text), Options{PartitionsPath: "/etc/heddle/partitions.conf"})
}

func TestASitesFileIsImportedHoweverItWasSaved(t *testing.T) {
	const settings = `fabric: umad:hfi1_1/1
priority: 9
subnet-prefix: 0xfe80000000001001
sm-key: 0x00000000005ec2e7
m-key: 0x0000000000000007
m-key-protection: 1
m-key-lease: 5m0s
lmc: 1
routing: fattree
partitions: /etc/heddle/partitions.conf
`
	const partitions = `
Admin=0x7fff: ALL=limited, MANAGEMENT_ALLOWED=full, ;
Open=0x0002, indx0: ALL=full, ;
Scratch_space=0x0010, indx0, ipoib, mtu=5, rate=16, TClass=0: ALL=limited, 0x0000000000117501=full, oss1=full, ;
`
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(site, "utf-8", "utf-16", 1))
	for name, text := range map[string]string{
		"clean": site, "CRLF and a BOM": "\ufeff" + strings.ReplaceAll(site, "\n", "\r\n"), "UTF-16": wide, "a prompt": "$ cat opafm.xml " + site + "$ ",
	} {
		result, err := importText(text)
		if err != nil || !result.HasKeys || !strings.Contains(result.YAML, settings) || !strings.HasSuffix(strings.ReplaceAll(result.Partitions, "\n    ", " "), partitions) {
			t.Fatalf("%s: %v\n%s%s", name, err, result.YAML, result.Partitions)
		}
		var left []string
		for _, s := range result.Unmapped {
			left = append(left, s.Key+"="+s.Value)
		}
		if got, want := strings.Join(left, " "), "Scratch space/Bandwidth=20% HoqLife=16ms PmKey=(hidden)"; got != want {
			t.Errorf("%s: it leaves out %s, want %s", name, got, want)
		}
	}
}

func TestWhatCannotBeImportedIsNamedWithItsLine(t *testing.T) {
	for _, c := range []struct {
		old, new, want string
		unsafe         bool
	}{
		{"<!--more-->", "<PreDefinedTopology><Enable>1</Enable><FieldEnforcement><NodeGUID>Enabled</NodeGUID></FieldEnforcement></PreDefinedTopology>", ":18: <Enable>", true},
		{"<!--more-->", "<McDosThreshold>50</McDosThreshold>", ":18: <McDosThreshold>", true},
		{"<!--more-->", "<TrapThreshold>10</TrapThreshold>", ":18: <TrapThreshold>", true},
		{"<MKey>7</MKey>", "<Mkey>7</Mkey>", ":18: <Mkey>: letter case counts here: write MKey", false},
		{"0x5ec2e7", "5ec2e7", ":18: <SmKey>: want a number", false},
		{"<Lmc>1", "<Lmc>8", ":17: <Lmc>: want a number from 0 to 7", false},
		{"<Security>1</Security><Band", "<Secure>1</Secure><Band", ":10: <Secure>: not an element of <VirtualFabric>", false},
		{"<PKey>10</PKey>", "<PKey>10</PKey><PKey>11</PKey>", ":10: <PKey>: there is one on line 10 too", false},
		{"<PKey>10", "<PKey>0x8010", ":10: <PKey>: want 0x0001 to 0x7fff", false},
		{"<Member>Disks", "<Member>disks", `:11: <Member>: nothing is named "disks"`, false},
		{"oss1 hfi1_0", "oss*", ":7: <NodeDesc>: only the fabric can tell", false},
		{"oss1 hfi1_0", "edge:[1-4]", ":7: <NodeDesc>: want brackets", false},
		{"oss1 hfi1_0", "oss[1-99999]", ":7: <NodeDesc>: want a range", false},
		{"AllMgmtAllowed", "TFIs", ":6: <Select>: Heddle has no set", false},
		{"0x7FFF", "0x7FFE", "management PKey", false},
		{"<Start>0", "<Start>1", `--instance among ["fm0", "fm1"]`, false},
		{"</Config>", "", ":24: unexpected EOF", false},
		{"<!--more-->", strings.Repeat("<a>", 20), ":18: the limits are", false},
		{"<!--more-->", strings.Repeat(" ", maxFileSize), "more than 16 MiB", false},
		{site, "", "not an opafm.xml", false},
	} {
		_, err := importText(strings.Replace(site, c.old, c.new, 1))
		if err == nil || !strings.HasPrefix(err.Error(), "opafm.xml:") || !strings.Contains(err.Error(), c.want) ||
			errors.Is(err, migration.ErrUnsafe) != c.unsafe || strings.Contains(err.Error(), "5ec2e7") {
			t.Errorf("with %.60s: got %v, want %s", c.new, err, c.want)
		}
	}
	if _, err := Import("opafm.xml", strings.NewReader(site), Options{}); err == nil || !strings.Contains(err.Error(), "--partitions") {
		t.Errorf("with no place for the partitions: %v", err)
	}
}

func FuzzImport(f *testing.F) {
	f.Add(site)
	f.Fuzz(func(t *testing.T, text string) {
		result, err := importText(text)
		if err != nil {
			return
		}
		if _, err := files.ReadPartitions("partitions", strings.NewReader(result.Partitions)); err != nil || strings.Contains(result.YAML, "\x1b") {
			t.Errorf("%v\n%s%s", err, result.YAML, result.Partitions)
		}
	})
}
