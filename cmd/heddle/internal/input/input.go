// Package input opens the files that commands and settings name.
package input

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/files"
	"github.com/heddle-sm/heddle/fabric/sim"
	"github.com/heddle-sm/heddle/routing"
)

// Topology reads a topology file, or generates a shape such as fattree:12.
func Topology(name string) (*fabric.Topology, error) {
	if sim.IsShape(name) {
		return sim.Shape(name)
	}
	return read(name, files.ReadLocalTopology)
}

// OmniPathTopology reads a snapshot of opareport, or generates a shape.
func OmniPathTopology(name string) (*fabric.Topology, error) {
	if sim.IsShape(name) {
		return sim.OmniPathShape(name)
	}
	return read(name, files.ReadOmniPathSnapshot)
}

// NodeList reads a list of GUIDs, which may name the port groups of another file. Here and below, the empty path is an empty file.
func NodeList(path, groupsPath string) (files.NodeList, error) {
	groups, err := PortGroups(groupsPath)
	if err != nil {
		return files.NodeList{}, err
	}
	return optional(path, groups.ReadList)
}

// PortGroups reads a pgrp_policy_file.
func PortGroups(path string) (files.PortGroups, error) { return optional(path, files.ReadPortGroups) }

// Ports reads a list of ports.
func Ports(path string) ([]fabric.PortID, error) { return optional(path, files.ReadPorts) }

// Partitions reads a partitions.conf, with or without its entries' service levels.
func Partitions(path string, levels bool) (files.PartitionFile, error) {
	return optional(path, files.PartitionOptions{IgnoreSL: !levels}.Read)
}

// QoSPolicy reads a qos-policy.conf.
func QoSPolicy(path string) (*fabric.QoSPolicy, error) { return optional(path, files.ReadQoSPolicy) }

// NodeNames reads a node name map.
func NodeNames(path string) (map[fabric.GUID]string, error) {
	return optional(path, files.ReadNodeNames)
}

// LIDs reads a guid2lid.
func LIDs(path string) (map[fabric.GUID]fabric.LID, error) { return optional(path, files.ReadLIDs) }

func optional[T any](path string, parse func(string, io.Reader) (T, error)) (none T, _ error) {
	if path == "" {
		return none, nil
	}
	return read(path, parse)
}

// Tables reads dumps of forwarding tables: files, and the files in folders.
func Tables(paths ...string) (files.Dump, error) {
	all := files.Dump{Tables: routing.Tables{}, LIDs: map[fabric.GUID]fabric.LID{}, LMCs: map[fabric.GUID]uint8{}}
	paths, err := expand(paths)
	if err != nil {
		return all, err
	}
	source := map[fabric.GUID]string{}
	for _, path := range paths {
		dump, err := read(path, files.ReadTables)
		if err != nil {
			return all, err
		}
		for guid, table := range dump.Tables {
			if earlier, ok := all.Tables[guid]; ok && len(slices.Collect(table.ChangedBlocks(earlier))) > 0 {
				return all, fmt.Errorf("%s and %s hold different tables for switch %v", source[guid], path, guid)
			}
			all.Tables[guid], source[guid] = table, path
		}
		for guid, lid := range dump.LIDs {
			all.LIDs[guid] = min(lid, cmp.Or(all.LIDs[guid], lid))
			all.LMCs[guid] = max(all.LMCs[guid], dump.LMCs[guid])
		}
	}
	return all, nil
}

// expand replaces each folder by its files, less the hidden ones.
func expand(paths []string) (found []string, _ error) {
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			found = append(found, path)
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, err
		}
		entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.IsDir() || strings.HasPrefix(e.Name(), ".") })
		if len(entries) == 0 {
			return nil, fmt.Errorf("%s: the folder has no files", path)
		}
		for _, e := range entries {
			found = append(found, filepath.Join(path, e.Name()))
		}
	}
	return found, nil
}

func read[T any](path string, parse func(string, io.Reader) (T, error)) (result T, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return result, err
	}
	defer file.Close()
	return parse(path, file)
}

// Addressed returns t with the LIDs that a dump gives its ports. Those are the
// ones that the LFTs were made for, and a topology may have been saved without any.
func Addressed(t *fabric.Topology, dump files.Dump) (*fabric.Topology, error) {
	nodes := make([]*fabric.Node, len(t.Nodes()))
	for i, original := range t.Nodes() {
		n := *original
		n.Ports = slices.Clone(n.Ports)
		for e := range n.Endpoints() {
			p := e.Port()
			if lid, named := dump.LIDs[p.GUID]; named && (!p.Owns(lid) || dump.LMCs[p.GUID] > p.LMC) {
				p.LID, p.LMC = lid, dump.LMCs[p.GUID]
			}
		}
		nodes[i] = &n
	}
	return fabric.NewTopology(t.Origin(), nodes)
}
