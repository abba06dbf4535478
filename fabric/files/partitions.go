package files

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-sm/heddle/fabric"
)

const (
	maxPartitionLines   = 1_000_000
	maxPartitionMembers = 1_000_000 // in the whole file
	maxPartitionName    = 256
	maxPartitionNotes   = 20

	// OpenSM cuts a longer line in two, and a longer name short.
	openSMLineLength = 4094
	openSMNameLength = 31
)

// ReadPartitions reads OpenSM's partitions.conf, and returns its partitions in
// order of key. Where OpenSM would skip a word or guess at it, this fails: a
// policy that is half understood lets the wrong ports in.
func ReadPartitions(name string, r io.Reader) ([]fabric.Partition, error) {
	file, err := PartitionOptions{}.Read(name, r)
	return file.Partitions, err
}

// A PartitionFile is what a partitions.conf says.
type PartitionFile struct {
	Partitions []fabric.Partition
	// Notes name the first lines that do less than they seem to, as name:line: text.
	Notes []string
}

// PartitionOptions are the settings of OpenSM that change what the file means.
type PartitionOptions struct {
	// IgnoreSL passes over the sl= of entries, but not that of an mgid, as OpenSM does without qos.
	IgnoreSL bool
}

// Read is ReadPartitions with the notes.
func (o PartitionOptions) Read(name string, r io.Reader) (PartitionFile, error) {
	p := partitionReader{
		PartitionOptions: o,
		source:           source{name: name, maxLines: maxPartitionLines},
		byKey:            map[fabric.PKey]*draftPartition{},
		byName:           map[string][]fabric.PKey{defaultName: {fabric.DefaultPartition}},
		byMGID:           map[fabric.GID]madeGroup{},
	}
	switch err := p.each(r, p.readLine); {
	case err != nil:
		return PartitionFile{}, err
	case p.open != nil && !p.open.couldEnd:
		return PartitionFile{}, p.errorAt(p.line, "the entry that starts on line %d has no closing semicolon: is the file cut short?", p.open.line)
	case p.open != nil:
		p.noteAt(p.open.line, "the last entry has no closing semicolon: check that the file is whole")
	case len(p.byKey) == 0:
		return PartitionFile{}, p.errorAt(max(p.line, 1), "no partition is defined: want an entry such as Default=0x7fff,ipoib:ALL=full;")
	}
	var partitions []fabric.Partition
	for _, key := range slices.Sorted(maps.Keys(p.byKey)) {
		d := p.byKey[key]
		p.settleLevel(d)
		d.Members = slices.DeleteFunc(d.Members, func(m fabric.Member) bool { return m == fabric.Member{} })
		partitions = append(partitions, d.Partition)
	}
	return PartitionFile{partitions, p.notes}, nil
}

const defaultName = "Default"

type partitionReader struct {
	PartitionOptions
	source
	byKey      map[fabric.PKey]*draftPartition
	byName     map[string][]fabric.PKey // by the name in a partition's first entry
	byMGID     map[fabric.GID]madeGroup
	lastChosen fabric.PKey // for an entry that gave no key
	lastRank   uint32      // of the entries that have indx0
	members    int
	open       *entry
	notes      []string
}

// A draftPartition gathers every entry that has one key. A member that was mentioned again is zero.
type draftPartition struct {
	fabric.Partition
	chosenAt int                   // the line that left its key to us, or zero
	position map[fabric.Member]int // in Members, by selector
	last     fabric.GroupParameters
	lastAt   int // the line of the last entry, whose flags those are
}

// An entry runs from a name to a semicolon. Its flags do not carry over to the next.
type entry struct {
	*draftPartition
	line        int
	flags       groupFlags
	ipoib       bool
	defaultFull bool
	index0Rank  uint32
	couldEnd    bool // its latest line is whole, and promises no more
}

func (p *partitionReader) note(format string, args ...any) { p.noteAt(p.line, format, args...) }

func (p *partitionReader) noteAt(line int, format string, args ...any) {
	if len(p.notes) < maxPartitionNotes {
		p.notes = append(p.notes, p.errorAt(line, format, args...).Error())
	}
}

func (p *partitionReader) readLine(line string) error {
	if len(line) > openSMLineLength {
		return fmt.Errorf("the line is longer than %d bytes, where OpenSM cuts it: break it after a comma", openSMLineLength)
	}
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
		items := commaList(properties)
		if err := p.readProperties(items); err != nil {
			return err
		}
		if len(items) > 0 && items[len(items)-1].name == "mgid" && strings.TrimSpace(rest) != "" {
			return errors.New("OpenSM takes what follows this mgid for its flags: start a new line after the semicolon")
		}
		p.open.couldEnd = p.ended && len(items) > 0 && !strings.HasSuffix(properties, ",")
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

// abbreviated returns the first of the keywords that starts with word, as OpenSM matches them.
func abbreviated(word string, keywords ...string) (keyword string, ok bool) {
	at := slices.IndexFunc(keywords, func(k string) bool { return strings.HasPrefix(k, word) })
	if at < 0 || word == "" {
		return "", false
	}
	return keywords[at], true
}

func flagNamed(word string, names []string) (string, error) {
	if name, ok := abbreviated(word, names...); ok && (name != "indx0" || word == name) {
		return name, nil
	}
	if at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, word) }); at >= 0 {
		return "", fmt.Errorf("OpenSM passes over %q, for its letter case: write %s, or remove it", word, names[at])
	}
	return "", fmt.Errorf("%.40q is not a flag: want one of %s", word, strings.Join(names, ", "))
}

// define reads what comes before an entry's colon.
func (p *partitionReader) define(definition string) error {
	title, flags, _ := strings.Cut(definition, ",")
	draft, err := p.partitionOf(parseItem(title))
	if err != nil {
		return err
	}
	p.open = &entry{draftPartition: draft, line: p.line}
	for _, flag := range commaList(flags) {
		if err := p.readFlag(flag); err != nil {
			return err
		}
	}
	if p.IgnoreSL {
		p.open.flags.SL = 0
	}
	draft.last, draft.lastAt = p.open.flags.GroupParameters, p.line
	if p.open.ipoib {
		p.addBroadcast()
	}
	return nil
}

func (p *partitionReader) readFlag(flag item) error {
	name, err := flagNamed(flag.name, append(groupFlagNames(), "ipoib", "defmember", "indx0"))
	switch {
	case err != nil:
	case (name == "ipoib" || name == "indx0") && flag.hasValue && !slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(flag.value)):
		err = fmt.Errorf("%s takes no value, and OpenSM turns it on whatever follows", name)
	case name == "ipoib":
		p.open.ipoib = true
	case name == "indx0":
		p.lastRank++
		p.open.Index0, p.open.index0Rank = true, p.lastRank
	case name == "defmember":
		p.open.defaultFull, err = parseMembership(flag.value)
	default:
		err = p.open.flags.set(name, flag.value)
	}
	return err
}

func (p *partitionReader) partitionOf(title item) (*draftPartition, error) {
	if !title.hasValue && startsWithDigit(title.name) {
		title = item{value: title.name, hasValue: true}
	}
	name := strings.ReplaceAll(title.name, "\t", " ")
	if len(name) > maxPartitionName || fabric.Printable(name) != name || !title.hasValue && strings.Contains(strings.ToLower(name), "0x") {
		return nil, fmt.Errorf("%.40q is not a partition's name: want up to %d characters, then =PKEY", name, maxPartitionName)
	}
	key, chosen, err := p.keyOf(name, title)
	if err != nil {
		return nil, err
	}
	draft := p.byKey[key]
	switch {
	case draft == nil:
		draft = &draftPartition{
			Partition: fabric.Partition{Key: key, Name: name, FromFile: true, Ordered: true},
			position:  map[fabric.Member]int{},
		}
		p.byKey[key] = draft
		if chosen {
			draft.chosenAt = p.line
		}
		if name != "" && key != fabric.DefaultPartition {
			p.byName[name] = append(p.byName[name], key)
		}
	case draft.chosenAt != 0 && title.hasValue:
		return nil, fmt.Errorf("P_Key %v already went to the entry on line %d, which gives none: give that entry a key", key, draft.chosenAt)
	}
	return draft, nil
}

// keyOf returns the key given, or that of the partition of the same name, or the lowest unused.
func (p *partitionReader) keyOf(name string, title item) (_ fabric.PKey, chosen bool, _ error) {
	if title.hasValue {
		key, err := parseNumber(title.value, 16)
		if err != nil || fabric.PKey(key).Partition() == 0 {
			return 0, false, fmt.Errorf("%.40q is not a P_Key: want 0x0001 to 0x7fff, with or without the membership bit", title.value)
		}
		return fabric.PKey(key).Partition(), false, nil
	}
	switch keys := p.byName[name]; {
	case len(keys) > 1:
		return 0, false, fmt.Errorf("%.40q is the name of both %v and %v: give this entry a key", name, keys[0], keys[1])
	case len(keys) == 1 && len(name) > openSMNameLength, len(keys) == 0 && strings.EqualFold(name, defaultName):
		return 0, false, fmt.Errorf("OpenSM does not find %.40q by that name, and makes a new partition: give this entry a key", name)
	case len(keys) == 1:
		return keys[0], false, nil
	}
	for p.lastChosen++; p.lastChosen < fabric.DefaultPartition; p.lastChosen++ {
		if p.byKey[p.lastChosen] == nil {
			return p.lastChosen, true, nil
		}
	}
	return 0, false, errors.New("every P_Key is in use")
}

// readProperties reads one line's members, and then perhaps a group with its flags.
func (p *partitionReader) readProperties(items []item) error {
	for at, i := range items {
		if i.is("mgid") {
			return p.addGroup(i.value, items[at+1:])
		}
		if err := p.addMember(i); err != nil {
			return err
		}
	}
	return nil
}

func startsWithDigit(text string) bool { return text != "" && '0' <= text[0] && text[0] <= '9' }

// parseNumber refuses a leading zero where it matters, since OpenSM takes it for octal and people do not.
func parseNumber(text string, bits int) (uint64, error) {
	text = strings.TrimPrefix(text, "+")
	if digits, hex := cutHexPrefix(text); hex {
		return strconv.ParseUint(digits, 16, bits)
	}
	if digits := strings.TrimLeft(text, "0"); digits != text && (len(digits) > 1 || digits > "7") {
		return 0, strconv.ErrSyntax
	}
	return strconv.ParseUint(text, 10, bits)
}
