package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

const (
	maxPartitionLines   = 1_000_000
	maxPartitionMembers = 1_000_000 // in the whole file
	maxPartitionName    = 64
)

// ReadPartitions reads OpenSM's partitions.conf, and returns its partitions in
// order of key. Where OpenSM would skip a word or guess at it, this fails: a
// policy that is half understood lets the wrong ports in.
func ReadPartitions(name string, r io.Reader) ([]fabric.Partition, error) {
	p := partitionReader{
		source: source{name: name, maxLines: maxPartitionLines},
		byKey:  map[fabric.PKey]*draftPartition{},
		byName: map[string]fabric.PKey{"default": fabric.DefaultPartition},
		byMGID: map[fabric.GID]fabric.PKey{},
	}
	switch err := p.each(r, p.readLine); {
	case err != nil:
		return nil, err
	case p.open != nil:
		return nil, p.errorAt(p.line, "the entry that starts on line %d has no closing semicolon: is the file cut short?", p.openedAt)
	case len(p.byKey) == 0:
		return nil, p.errorAt(max(p.line, 1), "no partition is defined: want an entry such as Default=0x7fff,ipoib:ALL=full;")
	}
	var partitions []fabric.Partition
	for _, draft := range p.byKey {
		partitions = append(partitions, draft.Partition)
	}
	slices.SortFunc(partitions, func(a, b fabric.Partition) int { return cmp.Compare(a.Key, b.Key) })
	return partitions, nil
}

type partitionReader struct {
	source
	byKey           map[fabric.PKey]*draftPartition
	byName          map[string]fabric.PKey // in lower case
	byMGID          map[fabric.GID]fabric.PKey
	lastChosen      fabric.PKey // for an entry that gave no key
	members, groups int

	// The entry being read, between its colon and its semicolon.
	open        *draftPartition
	openedAt    int
	defaultFull bool
}

// A draftPartition gathers every entry that has one key.
type draftPartition struct {
	fabric.Partition
	chosenAt int                   // the line that left its key to us, or zero
	position map[fabric.Member]int // in Members, with Full false
	flags    groupFlags
	mgids    map[fabric.GID]bool
}

func (p *partitionReader) readLine(line string) error {
	line, _, _ = strings.Cut(line, "#")
	for line = strings.TrimSpace(line); line != ""; line = strings.TrimSpace(line) {
		if p.open == nil {
			definition, rest, found := strings.Cut(line, ":")
			if !found || strings.Contains(definition, ";") {
				return fmt.Errorf("%.40q does not start an entry: want NAME=PKEY: MEMBERS; or # before a comment", line)
			}
			if err := p.define(definition); err != nil {
				return err
			}
			line = rest
		}
		properties, rest, closed := strings.Cut(line, ";")
		if err := p.readProperties(commaList(properties)); err != nil {
			return err
		}
		line = rest
		if closed {
			p.open = nil
		}
	}
	return nil
}

// An item is NAME or NAME=VALUE.
type item struct {
	name, value string
	hasValue    bool
}

func parseItem(text string) item {
	name, value, hasValue := strings.Cut(text, "=")
	return item{strings.TrimSpace(name), strings.TrimSpace(value), hasValue}
}

func (i item) is(name string) bool { return strings.EqualFold(i.name, name) }

func commaList(text string) (items []item) {
	for field := range strings.SplitSeq(text, ",") {
		if i := parseItem(field); i != (item{}) {
			items = append(items, i)
		}
	}
	return items
}

// define reads what comes before an entry's colon.
func (p *partitionReader) define(definition string) (err error) {
	title, flags, _ := strings.Cut(definition, ",")
	p.open, err = p.partitionOf(parseItem(title))
	if err != nil {
		return err
	}
	p.openedAt, p.defaultFull = p.line, false
	for _, flag := range commaList(flags) {
		switch {
		case (flag.is("ipoib") || flag.is("indx0")) && flag.hasValue:
			err = fmt.Errorf("%s takes no value", flag.name)
		case flag.is("ipoib"):
			p.open.IPoIB = true
		case flag.is("indx0"):
			p.open.Index0 = true
		case flag.is("defmember"):
			p.defaultFull, err = parseMembership(flag.value)
		default:
			err = p.open.flags.read(flag, "ipoib, indx0, defmember, ")
		}
		if err != nil {
			return err
		}
	}
	p.open.applyFlags()
	return nil
}

func (p *partitionReader) partitionOf(title item) (*draftPartition, error) {
	if !title.hasValue && startsWithDigit(title.name) {
		title = item{value: title.name, hasValue: true}
	}
	name := strings.ToLower(title.name)
	if len(name) > maxPartitionName || strings.Contains(name, " ") || fabric.Printable(name) != name || !title.hasValue && strings.Contains(name, "0x") {
		return nil, fmt.Errorf("%.40q is not a partition's name: want up to %d characters with no spaces, then =PKEY", title.name, maxPartitionName)
	}
	key, chosen, err := p.keyOf(name, title)
	if err != nil {
		return nil, err
	}
	draft := p.byKey[key]
	switch {
	case draft == nil:
		draft = &draftPartition{
			Partition: fabric.Partition{Key: key, Name: title.name, FromFile: true},
			position:  map[fabric.Member]int{}, mgids: map[fabric.GID]bool{},
		}
		p.byKey[key] = draft
		if chosen {
			draft.chosenAt = p.line
		}
	case draft.chosenAt != 0 && title.hasValue:
		return nil, fmt.Errorf("P_Key %v already went to the entry on line %d, which gives none: give that entry a key", key, draft.chosenAt)
	}
	if name != "" && p.byName[name] == 0 {
		p.byName[name] = key
	}
	return draft, nil
}

// keyOf returns the key given, or that of an earlier entry of the same name, or the lowest unused.
func (p *partitionReader) keyOf(name string, title item) (_ fabric.PKey, chosen bool, _ error) {
	if title.hasValue {
		key, err := parseNumber(title.value, 16)
		if err != nil || fabric.PKey(key).Partition() == 0 {
			return 0, false, fmt.Errorf("%.40q is not a P_Key: want 0x0001 to 0x7fff, with or without the membership bit", title.value)
		}
		return fabric.PKey(key).Partition(), false, nil
	}
	if key := p.byName[name]; key != 0 {
		return key, false, nil
	}
	for p.lastChosen++; p.lastChosen < fabric.DefaultPartition; p.lastChosen++ {
		if p.byKey[p.lastChosen] == nil {
			return p.lastChosen, true, nil
		}
	}
	return 0, false, errors.New("every P_Key is in use")
}

// readProperties reads members, and groups with their flags.
func (p *partitionReader) readProperties(items []item) error {
	for len(items) > 0 {
		var err error
		count := 1
		if items[0].is("mgid") {
			for count < len(items) && isGroupFlag(items[count]) {
				count++
			}
			err = p.addGroup(items[0].value, items[1:count])
		} else {
			err = p.addMember(items[0])
		}
		if err != nil {
			return err
		}
		items = items[count:]
	}
	return nil
}

func startsWithDigit(text string) bool { return text != "" && '0' <= text[0] && text[0] <= '9' }

// parseNumber refuses a leading zero, which OpenSM takes for octal and people do not.
func parseNumber(text string, bits int) (uint64, error) {
	if digits, hex := cutHexPrefix(text); hex {
		return strconv.ParseUint(digits, 16, bits)
	}
	if len(text) > 1 && text[0] == '0' {
		return 0, strconv.ErrSyntax
	}
	return strconv.ParseUint(text, 10, bits)
}
