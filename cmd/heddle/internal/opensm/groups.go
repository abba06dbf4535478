package opensm

import (
	"io"

	"github.com/heddle-sm/heddle/fabric/files"
)

// listReader carries over NVIDIA's file of port groups, and returns a reader of the GUID lists that may name them.
func (im *importer) listReader() func(string, io.Reader) (files.NodeList, error) {
	var groups files.PortGroups
	optionalFile(im, "pgrp_policy_file", "port-groups", func(name string, r io.Reader) (_ files.PortGroups, err error) {
		groups, err = files.ReadPortGroups(name, r)
		return groups, err
	})
	return groups.ReadList
}
