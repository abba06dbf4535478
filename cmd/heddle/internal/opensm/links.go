package opensm

import (
	"math"
	"strings"
	"time"

	"github.com/heddle-sm/heddle/fabric/files"
)

// linkLimits carries over the speeds and widths that OpenSM enables. For each key, 0 leaves a port as it is.
func (im *importer) linkLimits() {
	const allSpeeds, noExtendedSpeeds, allExtendedSpeeds, allWidths, withoutFDR10 = 15, 30, 31, 255, 2
	speeds, extended := im.number("force_link_speed", allSpeeds), im.number("force_link_speed_ext", allExtendedSpeeds)
	widths, fdr10 := im.number("force_link_width", allWidths), im.number("fdr10", withoutFDR10)
	if speeds == 0 || extended == 0 || widths == 0 || fdr10 == 0 {
		im.Set("keep-link-limits", true)
	}
	if widths != 0 && widths != allWidths {
		im.Set("link-widths", strings.Join(namesOfBits(widths, "1x", "4x", "8x", "12x", "2x"), ","))
	}
	limitsSpeeds, limitsExtended := speeds != 0 && speeds != allSpeeds, extended != 0 && extended != allExtendedSpeeds
	if !limitsSpeeds && !limitsExtended && fdr10 != withoutFDR10 {
		return
	}
	if !limitsSpeeds {
		speeds = allSpeeds
	}
	names := namesOfBits(speeds, "SDR", "DDR", "QDR")
	if fdr10 != withoutFDR10 {
		names = append(names, "FDR10")
	}
	if !limitsExtended {
		extended = allExtendedSpeeds
	}
	if extended != noExtendedSpeeds {
		names = append(names, namesOfBits(extended, "FDR", "EDR", "HDR", "NDR", "XDR")...)
	}
	im.Set("link-speeds", strings.Join(names, ","))
}

func namesOfBits(mask uint64, names ...string) (set []string) {
	for bit, name := range names {
		if mask>>bit&1 != 0 {
			set = append(set, name)
		}
	}
	return set
}

// timers have the same defaults in both.
func (im *importer) timers() {
	for _, t := range []struct {
		theirs, ours string
		limit        uint64
	}{
		{"subnet_timeout", "subnet-timeout", 31},
		{"packet_life_time", "switch-lifetime", 31},
		{"head_of_queue_lifetime", "hoq-life", 31},
		{"leaf_head_of_queue_lifetime", "leaf-hoq-life", 31},
		{"vl_stall_count", "vl-stall-count", 7},
		{"leaf_vl_stall_count", "leaf-vl-stall-count", 7},
		{"local_phy_errors_threshold", "phy-error-threshold", 15},
		{"overrun_errors_threshold", "overrun-threshold", 15},
	} {
		if value := im.number(t.theirs, t.limit); !im.isDefault(im.peek(t.theirs)) {
			im.Set(t.ours, value)
		}
	}
}

// timeouts leaves Heddle's own where OpenSM has its own, and brings the rest into Heddle's range.
func (im *importer) timeouts() {
	milliseconds := func(key string) time.Duration {
		return time.Duration(im.number(key, math.MaxUint32)) * time.Millisecond
	}
	if timeout := milliseconds("transaction_timeout"); !im.isDefault(im.peek("transaction_timeout")) {
		im.Set("mad-timeout", min(max(timeout, 10*time.Millisecond), 5*time.Second))
	}
	if retries := im.number("transaction_retries", math.MaxUint32); !im.isDefault(im.peek("transaction_retries")) {
		im.Set("mad-retries", min(retries, 15))
	}
	silence := min(milliseconds("sminfo_polling_timeout"), time.Hour) * time.Duration(min(im.number("polling_retry_number", math.MaxUint32), 10_000))
	if silence != im.settings.MasterTimeout {
		im.Set("master-timeout", min(max(silence, 2*time.Second), time.Hour))
	}
}

func (im *importer) avoidedPorts() {
	if !im.peek("port_prof_ignore_file").isOff() {
		im.Note("OpenSM leaves the ports in port_prof_ignore_file out of its balancing, and Heddle leaves them out of its routes, unless hosts need them")
	}
	optionalFile(im, "port_prof_ignore_file", "avoid-ports", files.ReadPorts)
}
