package umad

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

const (
	devicesDirectory = "class/infiniband"
	umadDirectory    = "class/infiniband_mad"
	abiVersion       = "5"
	capIsSMDisabled  = 0x400
	physLinkUp       = "5"

	trySimulator = "to try Heddle without hardware, use --fabric sim"
)

// A port is what sysfs says of one port that has a umad file.
type port struct {
	device     string
	number     int
	index      int // the N of umadN and issmN
	guid       fabric.GUID
	infiniBand bool // RoCE ports have umad files too
	omniPath   bool // its link layer is InfiniBand too
	smDisabled bool
	linkUp     bool
}

func (p port) String() string          { return fmt.Sprintf("%s/%d", p.device, p.number) }
func (p port) file(kind string) string { return kind + strconv.Itoa(p.index) }

// A portPair has QP0 on smi and QP1 on gsi. They differ on a multi-plane HCA,
// whose main device leaves subnet management to a device with one port a plane.
type portPair struct{ smi, gsi port }

// findPorts returns the ports that selector allows and an SM can use, best first.
func findPorts(sysfs fs.FS, selector string) ([]portPair, error) {
	matches, err := parseSelector(selector)
	if err != nil {
		return nil, err
	}
	all, err := listPorts(sysfs)
	if err != nil {
		return nil, err
	}
	var pairs []portPair
	for _, smi := range all {
		if !smi.infiniBand || smi.smDisabled {
			continue
		}
		pair := portPair{smi, smi}
		for _, main := range all {
			if main.infiniBand && main.smDisabled && main.guid == smi.guid && main.device != smi.device {
				pair.gsi = main
			}
		}
		if matches(pair.smi) || matches(pair.gsi) {
			pairs = append(pairs, pair)
		}
	}
	if len(pairs) == 0 {
		return nil, explainNoPort(all, selector, matches)
	}
	down := func(p portPair) int {
		if p.smi.linkUp {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(pairs, func(a, b portPair) int { return down(a) - down(b) })
	return pairs, nil
}

func parseSelector(selector string) (matches func(port) bool, _ error) {
	device, digits, hasNumber := strings.Cut(selector, "/")
	number, err := strconv.Atoi(digits)
	switch {
	case selector == "":
		return func(port) bool { return true }, nil
	case strings.HasPrefix(strings.ToLower(selector), "0x"):
		guid, err := fabric.ParseGUID(selector)
		return func(p port) bool { return p.guid == guid }, err
	case device == "" || hasNumber && err != nil:
		return nil, fmt.Errorf("%.64q does not name a port: want mlx5_0, mlx5_0/1 or 0xPORTGUID", selector)
	}
	return func(p port) bool { return p.device == device && (!hasNumber || p.number == number) }, nil
}

func explainNoPort(all []port, selector string, matches func(port) bool) error {
	var names, ethernet, disabled []string
	for _, p := range all {
		names = append(names, fmt.Sprintf("%v (%v)", p, p.guid))
		switch {
		case !matches(p):
		case p.infiniBand:
			disabled = append(disabled, p.String())
		default:
			ethernet = append(ethernet, p.String())
		}
	}
	switch {
	case len(disabled) > 0:
		return fmt.Errorf("%s cannot host a subnet manager (IsSMDisabled): on a virtual function, use the physical one; "+
			"on a multi-plane adapter, add its SMI device with `rdma dev add`", strings.Join(disabled, ", "))
	case len(ethernet) > 0:
		return fmt.Errorf("no InfiniBand port: the link layer of %s is Ethernet (RoCE), which needs no subnet manager; %s",
			strings.Join(ethernet, ", "), trySimulator)
	}
	return fmt.Errorf("no InfiniBand port matches %.64q: this machine has %s", selector, strings.Join(names, ", "))
}

// listPorts returns at least one port, in order of device and number.
func listPorts(sysfs fs.FS) ([]port, error) {
	devices, err := fs.ReadDir(sysfs, devicesDirectory)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("no InfiniBand device: /sys/%s does not exist, so no adapter's driver is loaded; %s", devicesDirectory, trySimulator)
	case err != nil:
		return nil, fmt.Errorf("no InfiniBand device can be listed in /sys: %w", err)
	case len(devices) == 0:
		return nil, fmt.Errorf("no InfiniBand device: /sys/%s is empty, so there is no adapter or its driver is not loaded; %s", devicesDirectory, trySimulator)
	}
	switch version := attribute(sysfs, umadDirectory, "abi_version"); version {
	case abiVersion:
	case "":
		return nil, fmt.Errorf("%s has no management device, because ib_umad is not loaded: run `modprobe ib_umad`", devices[0].Name())
	default:
		return nil, fmt.Errorf("ib_umad has ABI version %.20q, and Heddle speaks version %s", version, abiVersion)
	}
	var ports []port
	directories, _ := fs.Glob(sysfs, umadDirectory+"/umad*") // fails only on a bad pattern
	for _, directory := range directories {
		if p, ok := readPort(sysfs, directory); ok {
			ports = append(ports, p)
		}
	}
	if len(ports) == 0 {
		return nil, fmt.Errorf("no InfiniBand port: %s has no management device, as with iWARP; %s", devices[0].Name(), trySimulator)
	}
	slices.SortFunc(ports, func(a, b port) int {
		// The length puts mlx5_2 before mlx5_10.
		return cmp.Or(len(a.device)-len(b.device), strings.Compare(a.device, b.device), a.number-b.number)
	})
	return ports, nil
}

// readPort fails for a device that is going away, or is in another network namespace.
func readPort(sysfs fs.FS, umad string) (_ port, ok bool) {
	index, indexErr := strconv.Atoi(strings.TrimPrefix(path.Base(umad), "umad"))
	number, numberErr := strconv.Atoi(attribute(sysfs, umad, "port"))
	p := port{device: attribute(sysfs, umad, "ibdev"), number: number, index: index}
	directory := path.Join(devicesDirectory, p.device, "ports", strconv.Itoa(number))
	linkLayer := attribute(sysfs, directory, "link_layer")
	p.infiniBand = linkLayer == "InfiniBand"
	_, noSCs := fs.Stat(sysfs, path.Join(directory, "sc2vl")) // hfi1 alone has it, under whatever name udev gives the device
	p.omniPath = noSCs == nil
	p.linkUp = strings.HasPrefix(attribute(sysfs, directory, "phys_state"), physLinkUp)
	if mask, err := strconv.ParseUint(attribute(sysfs, directory, "cap_mask"), 0, 32); err == nil {
		p.smDisabled = mask&capIsSMDisabled != 0
	}
	if gid, err := fabric.ParseGID(attribute(sysfs, directory, "gids/0")); err == nil {
		p.guid = gid.GUID()
	}
	return p, indexErr == nil && numberErr == nil && linkLayer != ""
}

// attribute returns the text of one file, or nothing if it cannot be read.
func attribute(sysfs fs.FS, directory, name string) string {
	text, _ := fs.ReadFile(sysfs, path.Join(directory, name))
	return strings.TrimSpace(string(text))
}
