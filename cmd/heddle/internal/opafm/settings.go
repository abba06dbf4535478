package opafm

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

// consulted are the settings that are read by name, and that opa-fm's shipped file leaves out or has for each instance.
var consulted = []string{
	"Name", "Hfi", "Port", "PortGUID", "SubnetPrefix", "SmKey", "MKey", "PreDefinedTopology", "PreDefinedTopology/Enable",
}

// gatherSettings lets an instance's outrank the common ones, and within each the SM's outrank the shared.
func (im *importer) gatherSettings() {
	spellings := map[string]string{}
	for _, path := range slices.Concat(consulted, slices.Collect(maps.Keys(shipped))) {
		spellings[strings.ToLower(path)] = path
	}
	var gather func(prefix string, section *element)
	gather = func(prefix string, section *element) {
		for _, e := range section.children {
			path := prefix + e.name
			switch right, known := spellings[strings.ToLower(path)]; {
			case known && right != path:
				im.fail(e, "letter case counts here: write %s, or remove it", right)
			case path == "Multicast/MulticastGroup", path == "Multicast/MLIDShare":
			case len(e.children) > 0:
				gather(path+"/", e)
			case e.text != "" || known && path != "PreDefinedTopology":
				im.settings[path] = e
			}
		}
	}
	for _, level := range []*element{im.common, im.instance} {
		for _, section := range append(level.all("Shared"), level.all("Sm")...) {
			gather("", section)
		}
	}
}

// take returns a setting, or nil, which the caller now accounts for.
func (im *importer) take(path string) *element {
	defer delete(im.settings, path)
	return im.settings[path]
}

func (im *importer) identity() {
	im.take("Name")
	im.take("Start")
	guid := im.number(im.take("PortGUID"), math.MaxUint64)
	adapter, port := im.number(im.take("Hfi"), math.MaxUint8), im.number(im.take("Port"), math.MaxUint8)
	switch {
	case guid != 0:
		im.Set("fabric", "umad:"+fabric.GUID(guid).String())
	case adapter != 0:
		im.Set("fabric", fmt.Sprintf("umad:hfi1_%d/%d", adapter-1, max(port, 1)))
	default:
		im.Set("fabric", "umad")
	}
	if priority := im.number(im.take("Priority"), 15); priority != 0 {
		im.Set("priority", priority)
	}
	if prefix := im.number(im.take("SubnetPrefix"), math.MaxUint64); prefix != 0 && prefix != fabric.DefaultSubnetPrefix {
		im.Set("subnet-prefix", fmt.Sprintf("0x%016x", prefix))
	}
}

// keys gives an M_Key what opa-fm does: it is hidden, and leased for one interval between sweeps.
func (im *importer) keys() {
	if key := im.number(im.take("SmKey"), math.MaxUint64); key != 0 {
		im.SetKey("sm-key", key)
	} else {
		im.Set("sm-key", 0) // Heddle's default is OpenSM's
	}
	key := im.number(im.take("MKey"), math.MaxUint64)
	if key == 0 {
		return
	}
	im.SetKey("m-key", key)
	im.Set("m-key-protection", 1)
	if interval := im.settings["SweepInterval"]; interval != nil {
		im.Set("m-key-lease", time.Duration(min(im.number(interval, math.MaxUint32), math.MaxUint16))*time.Second)
	}
}

func (im *importer) routing() {
	if lmc := im.number(im.take("Lmc"), 7); lmc != 0 {
		im.Set("lmc", lmc)
	}
	switch algorithm := im.take("RoutingAlgorithm"); strings.ToLower(algorithm.value()) {
	case "", "shortestpath":
	case "fattree":
		im.Set("routing", routing.FatTree)
	case "dgshortestpath", "hypercube", "dor":
		im.drop(algorithm, algorithm.name, "Heddle chooses an engine that is free of credit loops with one VL: see routing")
	default:
		im.fail(algorithm, "want shortestpath, fattree, dgshortestpath, hypercube or dor")
	}
}

// protections refuses those that a site has turned on, and names those that opa-fm has unless told otherwise.
func (im *importer) protections() {
	enforced := slices.ContainsFunc([]string{"NodeDesc", "NodeGUID", "PortGUID", "UndefinedLink"}, func(field string) bool {
		level := strings.ToLower(im.settings["PreDefinedTopology/FieldEnforcement/"+field].value())
		return !slices.Contains([]string{"", "warn", "disabled"}, level)
	})
	if e := im.settings["PreDefinedTopology/Enable"]; im.isOn(e) && enforced {
		im.refuse(e, "Heddle admits nodes that a pre-defined topology lacks, and `heddle cabling` only reports them")
	}
	if e := im.take("TrapThreshold"); im.number(e, math.MaxUint32) != 0 {
		im.refuse(e, "Heddle does not disable a port that floods it with traps")
	}
	if e := im.take("McDosThreshold"); im.number(e, math.MaxUint32) != 0 {
		im.refuse(e, "Heddle limits each port's requests, but does not disable one that floods it with joins")
	}
	im.Note("Heddle reports a link that flaps or has lost lanes, and leaves it up. opa-fm may take one down, by LongTermPortQuarantine and its link policies")
}

// remainder lists each setting that differs from the shipped file's, unless its section is turned off.
func (im *importer) remainder() {
	for _, path := range slices.Sorted(maps.Keys(im.settings)) {
		e := im.settings[path]
		section, _, _ := strings.Cut(path, "/")
		usual, known := shipped[path]
		idle := im.settings[section+"/Enable"].value() == "0" && shipped[section+"/Enable"] != "1"
		if !idle && (!known || !strings.EqualFold(usual, e.text)) {
			im.drop(e, path, "no equivalent")
		}
	}
	for _, manager := range [][2]string{{"Pm", "there is no performance administrator: see `heddle counters`"}, {"Fe", "there is no fabric executive: see the API"}} {
		if starts := im.everywhere(manager[0], "Start"); len(starts) > 0 && im.isOn(starts[len(starts)-1]) {
			im.drop(starts[len(starts)-1], manager[0]+"/Start", manager[1])
		}
	}
	if len(im.everywhere("Sm", "Multicast", "MLIDShare")) > 0 {
		im.Note("MLIDShare is not read: IPv6's solicited-node groups share a multicast LID, and no others do")
	}
}
