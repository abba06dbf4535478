package opensm

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/routing"
)

func hex(number uint64) string { return fmt.Sprintf("0x%016x", number) }

func (im *importer) identity() {
	if guid := im.number("guid", math.MaxUint64); guid != 0 {
		im.Set("fabric", "umad:"+fabric.GUID(guid).String())
	} else {
		im.Set("fabric", "umad")
	}
	if priority := im.number("sm_priority", 15); priority != 0 {
		im.Set("priority", priority)
	}
	if im.truth("sm_inactive") {
		im.Set("read-only", true)
	}
}

// keys copies numbers as they are: opensm.conf has them in the order of the wire, whatever the host's.
func (im *importer) keys() {
	const public = 1 // OpenSM's default SM_Key and SA_Key
	if key := im.number("sm_key", math.MaxUint64); key != public {
		im.SetKey("sm-key", key)
	}
	// Releases before 3.2.2 had the default in the host's byte order, and sites have kept it.
	if key := im.number("sa_key", math.MaxUint64); key == public || key == public<<56 {
		im.Note("sa_key is a default of OpenSM, which every host knows, so it is left out and no request is trusted. Set sa-key if a tool must see every partition")
	} else if key != 0 {
		im.SetKey("sa-key", key)
	}
	key, level, lease := im.number("m_key", math.MaxUint64), im.number("m_key_protection_level", 3), im.number("m_key_lease_period", math.MaxUint16)
	if key == 0 {
		if level != 0 {
			im.drop(im.take("m_key_protection_level"), "it protects nothing while m_key is zero")
		}
		return
	}
	im.SetKey("m-key", key)
	im.Set("m-key-protection", level)
	im.Set("m-key-lease", time.Duration(lease)*time.Second) // also at OpenSM's default, which is not Heddle's
}

func (im *importer) intervals() {
	if seconds := im.number("sweep_interval", math.MaxUint32); seconds == 0 {
		im.drop(im.take("sweep_interval"), "Heddle always runs light sweeps: see poll-interval")
	} else if interval := time.Duration(seconds) * time.Second; interval != im.settings.PollInterval {
		im.Set("poll-interval", interval)
	}
	if im.truth("perfmgr") {
		im.Set("counter-interval", time.Duration(im.number("perfmgr_sweep_time_s", math.MaxUint16))*time.Second)
	}
}

// nearestEngine also says what is lost, if the two differ in more than name.
func nearestEngine(name string) (_ routing.Engine, lost string) {
	switch name {
	case "minhop", "dor", "file":
		return routing.Engine(name), ""
	case "ftree":
		return "fattree", ""
	case "updn":
		return "updown", ""
	case "ar_ftree", "ar_updn", "ar_minhop", "ar_dor":
		static, _ := nearestEngine(strings.TrimPrefix(name, "ar_"))
		return static, "Heddle does not configure adaptive routing"
	case "lash", "torus-2qos", "dfsssp", "nue":
		return routing.Auto, name + " avoids credit loops with several VLs, and Heddle does on one, so paths get no SL from routing"
	}
	return routing.Auto, "Heddle has no engine called " + name
}

func (im *importer) routing() {
	o := im.take("routing_engine")
	names := strings.FieldsFunc(canonical(o.value), func(r rune) bool { return r == ',' || r == ' ' })
	names = slices.DeleteFunc(names, func(name string) bool { return name == "no_fallback" })
	chosen, lost := routing.Auto, ""
	if len(names) > 0 {
		chosen, lost = nearestEngine(names[0])
	}
	switch {
	case len(names) > 1 && chosen == "fattree":
		chosen = routing.Auto // which is fattree for as long as the fabric is a tree
	case len(names) > 1 && lost == "":
		lost = "Heddle takes one engine, and keeps its last good tables if that fails"
	}
	if lost != "" {
		im.drop(o, fmt.Sprintf("%s; routing is %s", lost, chosen))
	}
	if chosen == "minhop" || chosen == "dor" {
		im.Note("Heddle refuses tables with a credit loop, which %s can make. Try `heddle route` on your topology, or use auto", chosen)
	}
	im.settings.Routing = chosen
	im.Set("routing", chosen)
	if chosen == routing.File {
		im.tables()
	}
	im.guidLists()
}
