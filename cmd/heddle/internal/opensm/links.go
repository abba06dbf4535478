package opensm

// linkLimits keeps the ports' limits if OpenSM does anything but enable all that they support.
func (im *importer) linkLimits() {
	keep := false
	for _, key := range []string{"force_link_speed", "force_link_speed_ext", "force_link_width", "fdr10"} {
		o := im.take(key)
		if im.isDefault(o) {
			continue
		}
		keep = true
		if !o.isOff() {
			im.drop(o, "Heddle does not limit the speed or width of links: it keeps a port's limits until the port restarts")
		}
	}
	if keep {
		im.set("keep-link-limits", true)
	}
}
