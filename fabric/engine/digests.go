package engine

import (
	"crypto/sha256"
	"fmt"

	"github.com/heddle-sm/heddle/fabric"
)

// digests tell, for each partition, whether the keys that it gives have changed. They are stored.
type digests map[fabric.PKey]string

func digestsOf(partitions []fabric.Partition) digests {
	all := digests{}
	for _, p := range partitions {
		sum := sha256.New()
		fmt.Fprintln(sum, p.Index0)
		for _, m := range p.Members {
			fmt.Fprintln(sum, m, m.Full, m.Index0Rank)
		}
		all[p.Key] = fmt.Sprintf("%.8x", sum.Sum(nil))
	}
	return all
}

func (d digests) differences(other digests) map[fabric.PKey]bool {
	keys := map[fabric.PKey]bool{}
	for _, side := range []digests{d, other} {
		for key := range side {
			if d[key] != other[key] {
				keys[key] = true
			}
		}
	}
	return keys
}
