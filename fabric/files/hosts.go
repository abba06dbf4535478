package files

import (
	"regexp"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

var (
	validHost = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,62}(?:\.[\w-]{1,63})*\.?$`)
	// Slurm gives these a meaning of its own.
	reservedHost = regexp.MustCompile(`(?i)^(?:all|default)(?:\.|$)`)
	// What an HCA is called until its host names it.
	factoryName = regexp.MustCompile(`(?i)^(?:localhost\b|MT\d{4,5} |(?:Mellanox|NVIDIA|QLogic) .*(?:Tech|HCA|Adapter)|(?:mlx\d|hfi1)_\d+$|HCA-\d+$)`)
)

// SchedulerHost returns the host name in an HCA's description, if it is one that a scheduler,
// a shell or ssh can take for nothing else. A host chooses its own description.
func SchedulerHost(description string) string {
	host := fabric.HostName(description)
	if !validHost.MatchString(host) || reservedHost.MatchString(host) || factoryName.MatchString(host) || factoryName.MatchString(strings.TrimSpace(description)) {
		return ""
	}
	return host
}
