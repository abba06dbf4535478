package opensm

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/heddle-sm/heddle/cmd/heddle/internal/input"
	"github.com/heddle-sm/heddle/cmd/heddle/internal/migration"
	"github.com/heddle-sm/heddle/fabric"
	"github.com/heddle-sm/heddle/fabric/files"
)

// locate returns the absolute path of the file that o names. One that is not there may be
// beside opensm.conf, in a copy of OpenSM's folder.
func (im *importer) locate(o *option) (path string, found bool) {
	for i, candidate := range []string{o.value, filepath.Join(filepath.Dir(im.path), filepath.Base(o.value))} {
		if _, err := os.Stat(candidate); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		path, err := filepath.Abs(candidate)
		if err != nil {
			path = candidate
		}
		if i > 0 {
			im.Note("%s does not exist here, so %s stands for it", o.value, path)
		}
		return path, true
	}
	return o.value, false
}

func check[T any](path string, read func(string, io.Reader) (T, error)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = read(path, file)
	return err
}

// optionalFile carries over a file without which the fabric is still safe, as it is when OpenSM cannot find it.
func optionalFile[T any](im *importer, key, setting string, read func(string, io.Reader) (T, error)) {
	o := im.take(key)
	if o.isOff() {
		return
	}
	path, found := im.locate(o)
	if !found {
		im.drop(o, "the file does not exist here: once it does, name it as "+setting)
	} else if err := check(path, read); err != nil {
		im.fail(o, "%w", err)
	} else {
		im.Set(setting, path)
	}
}

func (im *importer) guidLists() {
	readList := im.listReader()
	optionalFile(im, "root_guid_file", "root-guids", readList)
	optionalFile(im, "cn_guid_file", "compute-guids", readList)
	optionalFile(im, "io_guid_file", "io-guids", readList)
	optionalFile(im, "node_name_map_name", "node-name-map", files.ReadNodeNames)
}

func (im *importer) tables() {
	o := im.take("lfts_file")
	if o.isOff() {
		im.fail(o, "the file routing engine needs it")
		return
	}
	path, _ := im.locate(o)
	dump, err := input.Tables(path)
	if err != nil {
		im.fail(o, "%w", err)
	}
	im.settings.RoutingFile = dump.Tables
	im.Set("routing-file", path)
}

func (im *importer) addresses(cacheDir string) {
	if prefix := im.number("subnet_prefix", math.MaxUint64); prefix != fabric.DefaultSubnetPrefix {
		im.settings.SubnetPrefix = prefix
		im.Set("subnet-prefix", hex(prefix))
	}
	if lmc := im.number("lmc", 7); lmc != 0 {
		im.Set("lmc", lmc)
	}
	if o := im.peek("prefix_routes_file"); im.isDefault(o) && !o.isOff() {
		path, found := im.locate(o)
		if found && hasContent(path) {
			im.drop(o, "Heddle gives no paths to other subnets")
		}
	}

	path, err := filepath.Abs(filepath.Join(cmp.Or(cacheDir, DefaultCacheDir), "guid2lid"))
	if err == nil {
		err = check(path, files.ReadLIDs)
	}
	switch {
	case err == nil:
		im.Set("lids", path)
	case errors.Is(err, fs.ErrNotExist) && (cacheDir == "" || cacheDir == DefaultCacheDir):
		im.Note("there is no %s: ports keep the LIDs that they hold, but one that is down now may get another", path)
	default:
		im.errs = append(im.errs, fmt.Errorf("OpenSM's cache: %w", err))
	}
}

// hasContent errs towards yes.
func hasContent(path string) bool {
	lines, err := readLines(path)
	return err != nil || slices.ContainsFunc(lines, func(line string) bool { return line != "" })
}

// partitions accepts a missing file only at the default path, which every opensm.conf names whether or not it is used.
func (im *importer) partitions() {
	o := im.take("partition_config_file")
	if o.isOff() {
		o.value = im.defaults[o.key]
	}
	path, found := im.locate(o)
	if !found && im.isDefault(o) {
		im.Note("there is no %s, so every host is a full member of the default partition. If OpenSM's host has that file, import there", path)
		return
	}
	file, err := input.Partitions(path, true)
	if err != nil {
		im.fail(o, "%w: %w", migration.ErrUnsafe, err)
	}
	for _, note := range file.Notes {
		im.Note("%s", note)
	}
	im.settings.Partitions = file.Partitions
	im.Set("partitions", path)
}
