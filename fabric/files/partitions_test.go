package files_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/files"
)

const partitionsConf = `# Two tenants and their storage.
Default=0xffff,ipoib: ALL, SELF=full;
blue = 0x8010 , indx0, ipoib, mtu=5, rate=16, sl=1, defmember=full :
    0x0002c90300000101, node7, 0x21=limi,
    mgid=ff12:401b::707,TClass=3 # a comment
    mgid=ff12::1,scope=2,scope=5,Q_Key=0xDEADBEEF,rate=3,mtu=2,FlowLabel=9
    34=both;
storage: ALL_SWITCHES=full, oss-1.lab; 0x20: NONE;
other=0x10,sl=1: 0x22=limited, ALL_ROUTERS;
storage: ALL_CAS;
`

func TestReadPartitions(t *testing.T) {
	gid := func(text string) fabric.GID {
		g, err := fabric.ParseGID(text)
		must(t, err)
		return g
	}
	custom := fabric.GroupParameters{MTU: 512, Rate: 10, SL: 1, QKey: 0xDEADBEEF, FlowLabel: 9}
	want := []fabric.Partition{
		{Key: 1, Name: "storage", FromFile: true, Ordered: true, Members: []fabric.Member{
			{Set: fabric.AllSwitches, Full: true}, {Host: "oss-1.lab"}, {Set: fabric.AllAdapters},
		}},
		{
			Key: 0x10, Name: "blue", FromFile: true, Ordered: true, Index0: true, IPoIB: true,
			Multicast: fabric.GroupParameters{MTU: 4096, Rate: 100, SL: 1},
			Members: []fabric.Member{
				{GUID: 0x0002c90300000101, Full: true, Index0Rank: 1},
				{Host: "node7", Full: true, Index0Rank: 1},
				{GUID: 0x21, Index0Rank: 1},
				{GUID: 0x22, Full: true, Index0Rank: 1},
				{GUID: 0x22},
				{Set: fabric.AllRouters},
			},
			Groups: []fabric.StaticGroup{
				{MGID: gid("ff12:401b:8010::707"), GroupParameters: fabric.GroupParameters{MTU: 4096, Rate: 100, SL: 1, QKey: fabric.IPoIBQKey, TrafficClass: 3}},
				{MGID: gid("ff12::1"), GroupParameters: custom},
				{MGID: gid("ff15::1"), GroupParameters: custom},
			},
		},
		{Key: 0x20, FromFile: true, Ordered: true},
		{Key: 0x7fff, Name: "Default", FromFile: true, Ordered: true, IPoIB: true, Members: []fabric.Member{
			{Set: fabric.AllPorts}, {Set: fabric.ManagerPort, Full: true},
		}},
	}
	for name, text := range map[string]string{
		"clean":       partitionsConf,
		"Windows":     "\ufeff" + strings.ReplaceAll(partitionsConf, "\n", "\r\n\r\n"),
		"no newline":  strings.TrimSpace(partitionsConf),
		"other case":  strings.NewReplacer("ALL", "all", "limi", "LIMI", "0x", "0X").Replace(partitionsConf),
		"abbreviated": strings.NewReplacer("ALL_SWITCHES", "ALL_SW", "=full", "=f", "ipoib", "ip", "mtu=5", "m=05", "Q_Key", "Q").Replace(partitionsConf),
	} {
		got, err := files.ReadPartitions("f", strings.NewReader(text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestReadPartitionsFailsClosed(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "f:1: no partition is defined",
		"# nothing\n\n":                          "f:2: no partition is defined",
		"a=1:\n0x12,\n0x13":                      "f:3: the entry that starts on line 1 has no closing semicolon",
		"a=1: ALL\nb=2: ALL;":                    "lack its semicolon",
		"a=1 ALL;":                               "f:1: \"a=1 ALL;\" does not start an entry",
		"$ cat partitions.conf\na=1: ALL;":       "f:1: \"$ cat partitions.conf\" does not start an entry",
		"a 0x1: ALL;":                            "is not a partition's name",
		"a-0x1: ALL;":                            "is not a partition's name",
		"a=0x8000: ALL;":                         "is not a P_Key",
		"a=0x10000: ALL;":                        "is not a P_Key",
		"a=010: ALL;":                            "is not a P_Key",
		"a: ALL;\nb=1: SELF;":                    "f:2: P_Key 0x0001 already went to the entry on line 1",
		"a=1,ipob: ALL;":                         "\"ipob\" is not a flag",
		"a=1,ipoib=0: ALL;":                      "ipoib takes no value",
		"a=1,defmember: ALL;":                    "is not a membership",
		"a=1,mtu=2048: ALL;":                     "4 is 2048 bytes",
		"a=1,IPoIB: ALL;":                        "write ipoib, or remove it",
		"a=1: ALL=Full;":                         "for limited, for its letter case",
		"a=1: ALL=;":                             "is not a membership",
		"default: ALL=full;":                     "makes a new partition",
		"a=1:;a=2:;\na: ALL;":                    "f:2: \"a\" is the name of both",
		"a=1: ALL=fully;":                        "\"fully\" is not a membership",
		"a=1: ALL,full;":                         "write MEMBER=full",
		"a=1: ALL_HCAS;":                         "is not a set of ports",
		"a=1: SLEF;":                             "is not a set of ports",
		"a=1: 0x12g4;":                           "is not a GUID",
		"a=1: 0002c90300000101;":                 "is not a GUID",
		"a=1: 0x12 0x13;":                        "is not a GUID",
		"a=1: node1 node2;":                      "is not a member",
		"a=1: mgid=ff12::1, 0x12;":               "an mgid takes the rest of its line",
		"a=1: mgid=ff12::1; b=2: ALL;":           "start a new line",
		"a=1: mgid=fe80::1;":                     "is not a multicast GID",
		"a=1: mgid=ff12::1,mut=4;":               "\"mut\" is not a flag",
		"a=1: mgid=ff12:401b:8002::1;":           "has P_Key 0x8002 in its address",
		"a=1,ipoib: mgid=ff12:401b::1,mtu=5;":    "must have the MTU and rate of its broadcast group",
		"a=1: mgid=ff12::1;\nb=2: mgid=ff12::1;": "f:2: group ff12::1 is already in partition 0x0001",

		"a=1: " + strings.Repeat("0x12,", 999) + ";": "f:1: the line is longer than",
	} {
		got, err := files.ReadPartitions("f", strings.NewReader(text))
		if got != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v and error %v, want %q", text, got, err, want)
		}
	}
}

func TestPartitionNotes(t *testing.T) {
	for text, want := range map[string]string{
		"a=1: ALL,\nALL_VCAS=full;":          "f:2: ALL_VCAS matches no port",
		"a=1: ALL\n":                         "f:1: the last entry has no closing semicolon",
		"a=1,ipoib:;\na=1,ipoib,mtu=5: ALL;": "f:2: the broadcast group of 0x0001 keeps",
		"a=1,ipoib,sl=2:;\na=1: ALL;":        "f:2: paths in 0x0001 are on SL 0 and its broadcast group on SL 2",
		"a=1,ipoib,scope=5: ALL;":            "f:1: the broadcast group stays in scope 2",
		"a=1: ALL, mgid=ff12:601b::1;":       "f:1: IP group ff12:601b:8001::1 is left out",
		"a=1: ALL, mgid=ff15::1;":            "f:1: group ff15::1 moves to scope 2",
	} {
		file, err := files.PartitionOptions{}.Read("f", strings.NewReader(text))
		must(t, err)
		same(t, text, file.Partitions[0].Members, []fabric.Member{{Set: fabric.AllPorts}})
		if len(file.Notes) != 1 || !strings.HasPrefix(file.Notes[0], want) {
			t.Errorf("%q: got %q, want %q", text, file.Notes, want)
		}
	}
}

func TestACutInsideALineOrAListIsRefused(t *testing.T) {
	for length := range len(partitionsConf) {
		text := partitionsConf[:length]
		_, err := files.ReadPartitions("f", strings.NewReader(text))
		lastLine := text[strings.LastIndexByte(text, '\n')+1:]
		if strings.TrimSpace(lastLine) == "" && !strings.HasSuffix(strings.TrimSpace(text), ",") {
			continue // OpenSM takes a last entry that lacks only its semicolon
		}
		if whole := strings.HasSuffix(strings.TrimSpace(text), ";"); whole != (err == nil) {
			t.Errorf("cut after %q: %v", text[max(0, length-20):], err)
		}
	}
}

func FuzzReadPartitions(f *testing.F) {
	f.Add(partitionsConf)
	f.Add("Default:ALL=full;:;=3,scope=1,scope=3,ipoib:mgid=ff00::,scope=4,x")
	f.Fuzz(func(t *testing.T, text string) {
		partitions, err := files.ReadPartitions("f", strings.NewReader(text))
		if err != nil {
			if message := err.Error(); partitions != nil || !strings.HasPrefix(message, "f:") || fabric.Printable(message) != message {
				t.Fatalf("got %v with error %q", partitions, message)
			}
			return
		}
		for i, p := range partitions {
			if p.Key == 0 || p.Key.IsFull() || i > 0 && partitions[i-1].Key >= p.Key || fabric.Printable(p.Name) != p.Name {
				t.Fatalf("partition %d has key %v and name %q", i, p.Key, p.Name)
			}
			if slices.ContainsFunc(p.Members, func(m fabric.Member) bool { return m.GUID == 0 && m.Host == "" && m.Set == "" }) {
				t.Fatalf("a member of %v names no port", p.Key)
			}
			if groups := p.StaticGroups(); len(groups) < len(p.Groups) {
				t.Fatalf("of %v only %v can be made", p.Groups, groups)
			}
		}
	})
}
