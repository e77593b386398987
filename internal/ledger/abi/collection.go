package abi

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric/mango"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Limits of an ABI's collections. They keep an index entry's key within ledger.MaxIndexKeyBytes.
const (
	maxCollections = 32
	maxFields      = 64
	maxIndexes     = 8
	maxIndexFields = 4
)

const keySeparator = ":"

// Collections and fields become tables and columns, beside those that every table has.
var (
	columnName    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,47}$`)
	commonColumns = []string{"key", "value", "block_num"}
)

// Collection is the keys of a contract that have a prefix, seen as records with typed fields.
type Collection struct {
	Name, Description, Prefix string
	// Fields are in the order of their declaration.
	Fields  []Field
	Indexes []*Index
	// ID changes whenever Row could give another answer.
	ID string
	// Mark is the collection's own, or nil.
	Mark *Mark

	places     map[string]int
	keyParts   int
	hasMembers bool
}

// Field is one typed part of a record.
type Field struct {
	Name    string
	Type    FieldType
	Indexed bool

	source  fieldSource
	keyPart int
}

// IsMember reports whether the field is a member of the value, and not a part of the key or the whole value.
func (f Field) IsMember() bool { return f.source == fromMember }

// IsWholeValue reports whether the value is this field and nothing else.
func (f Field) IsWholeValue() bool { return f.source == fromValue }

type fieldSource int

const (
	fromMember fieldSource = iota
	fromKey
	fromValue
)

// Index orders a collection's records by some fields, and then by key.
type Index struct {
	// ID changes whenever a record could have another entry.
	ID string
	// Fields are places among the collection's, and Names their names.
	Fields []int
	Names  []string

	collection *Collection
	// indexer is set for an index of documents, which has no Fields.
	indexer *mango.Indexer
}

type collectionDocument struct {
	Description string     `json:"description"`
	Prefix      string     `json:"prefix"`
	Fields      jsonx.Raw  `json:"fields"`
	Key         []string   `json:"key"`
	Value       string     `json:"value"`
	Indexes     [][]string `json:"indexes"`
	Private     jsonx.Raw  `json:"private"`
}

// Collections lists them by name.
func (a *ABI) Collections() []*Collection { return a.collections }

// Collection returns the one of that name, or nil.
func (a *ABI) Collection(name string) *Collection {
	for _, c := range a.collections {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// HasRecords reports whether CollectionOf finds one for any key.
func (a *ABI) HasRecords() bool { return len(a.enforced) > 0 }

// CollectionOf returns the collection by which the ledger checks and indexes a key, or nil.
func (a *ABI) CollectionOf(key string) *Collection {
	for _, c := range a.enforced {
		if strings.HasPrefix(key, c.Prefix) {
			return c
		}
	}
	return nil
}

// Indexes lists those that have entries in the state.
func (a *ABI) Indexes() (all []*Index) {
	for _, c := range a.enforced {
		all = append(all, c.Indexes...)
	}
	return all
}

// Index returns the one with that ID, or nil.
func (a *ABI) Index(id string) *Index {
	for _, index := range a.Indexes() {
		if index.ID == id {
			return index
		}
	}
	return nil
}

// Field returns the place of a field, or -1.
func (c *Collection) Field(name string) int {
	if place, declared := c.places[name]; declared {
		return place
	}
	return -1
}

// Index returns the one that has exactly these fields, or nil.
func (c *Collection) Index(names []string) *Index {
	for _, index := range c.Indexes {
		if slices.Equal(index.Names, names) {
			return index
		}
	}
	return nil
}

// Collection returns the one that the index belongs to.
func (x *Index) Collection() *Collection { return x.collection }

func (x *Index) String() string { return "[" + strings.Join(x.Names, ", ") + "]" }

func parseCollections(sources map[string]collectionDocument) (all []*Collection, err error) {
	if len(sources) > maxCollections {
		return nil, fmt.Errorf("an ABI has at most %d collections", maxCollections)
	}
	for _, name := range sortedKeys(sources) {
		c, err := parseCollection(name, sources[name])
		for i := 0; i < len(all) && err == nil; i++ {
			err = c.checkApartFrom(all[i])
		}
		if err != nil {
			return nil, fmt.Errorf("collection %s: %w", quote(name), err)
		}
		all = append(all, c)
	}
	return all, nil
}

func (c *Collection) checkApartFrom(other *Collection) error {
	switch {
	case strings.EqualFold(c.Name, other.Name):
		return fmt.Errorf("its name differs from %s only in case", quote(other.Name))
	case strings.HasPrefix(c.Prefix, other.Prefix) || strings.HasPrefix(other.Prefix, c.Prefix):
		return fmt.Errorf("its prefix overlaps that of %s, and a key can be in only one collection", quote(other.Name))
	}
	return nil
}

func parseCollection(name string, source collectionDocument) (*Collection, error) {
	if err := checkColumnName(name); err != nil {
		return nil, err
	}
	if err := ledger.CheckKey(source.Prefix); err != nil {
		return nil, fmt.Errorf(`it needs the prefix of its keys, such as "inv:"; %w`, err)
	}
	c := &Collection{Name: name, Description: source.Description, Prefix: source.Prefix, places: map[string]int{}}
	if err := c.parseFields(source.Fields); err != nil {
		return nil, err
	}
	if err := c.parseSources(source); err != nil {
		return nil, err
	}
	if len(source.Indexes) > maxIndexes {
		return nil, fmt.Errorf("it has at most %d indexes", maxIndexes)
	}
	for _, names := range source.Indexes {
		if err := c.parseIndex(names); err != nil {
			return nil, fmt.Errorf("index %.200s: %w", jsonx.MustMarshal(names), err)
		}
	}
	definition := []any{c.Prefix}
	for _, field := range c.Fields {
		definition = append(definition, field.Name, c.origin(field), field.Indexed && field.Type == Text)
	}
	c.ID = idOf(definition)
	return c, nil
}

func (c *Collection) parseFields(source jsonx.Raw) error {
	var types map[string]FieldType
	if source.Kind() != '{' || jsonx.Unmarshal(source, &types) != nil || len(types) == 0 || len(types) > maxFields {
		return fmt.Errorf(`"fields" gives 1 to %d names each a type, as {"amount": "decimal"} does`, maxFields)
	}
	// The map has lost their order. Its input is an object of strings, so no token can fail.
	tokens := jsontext.NewDecoder(strings.NewReader(string(source)))
	_, _ = tokens.ReadToken()
	for range len(types) {
		token, _ := tokens.ReadToken()
		field := Field{Name: token.String(), Type: types[token.String()]}
		_ = tokens.SkipValue()
		if err := c.checkNewField(field); err != nil {
			return fmt.Errorf("field %s: %w", quote(field.Name), err)
		}
		c.places[field.Name], c.Fields = len(c.Fields), append(c.Fields, field)
	}
	return nil
}

func (c *Collection) checkNewField(field Field) error {
	switch {
	case slices.Contains(commonColumns, strings.ToLower(field.Name)):
		return fmt.Errorf("every record has %s, so no field can have those names", strings.Join(commonColumns, ", "))
	case slices.ContainsFunc(c.Fields, func(other Field) bool { return strings.EqualFold(other.Name, field.Name) }):
		return errors.New("its name differs from another only in case")
	case !slices.Contains(fieldTypes, field.Type):
		return fmt.Errorf("there is no type %s; the types are text, decimal, integer, time and boolean",
			quote(string(field.Type)))
	}
	return checkColumnName(field.Name)
}

func (c *Collection) parseSources(source collectionDocument) error {
	c.keyParts = len(source.Key)
	for part, name := range source.Key {
		place := c.Field(name)
		if place < 0 || c.Fields[place].source == fromKey {
			return fmt.Errorf(`"key" names fields, each once, and %s is not one of those`, quote(name))
		}
		field := &c.Fields[place]
		if field.Type != Text && field.Type != Integer {
			return fmt.Errorf("field %s is a part of the key, so its type must be text or integer", quote(name))
		}
		field.source, field.keyPart = fromKey, part
	}
	c.hasMembers = source.Value == "" && len(c.Fields) > c.keyParts
	if source.Value == "" {
		return nil
	}
	place := c.Field(source.Value)
	if place < 0 || c.Fields[place].source == fromKey || len(c.Fields) != c.keyParts+1 {
		return errors.New(`"value" names the field that is the whole value, and then "key" must name all the others`)
	}
	c.Fields[place].source = fromValue
	return nil
}

func (c *Collection) parseIndex(names []string) error {
	switch {
	case len(names) == 0 || len(names) > maxIndexFields:
		return fmt.Errorf("an index has 1 to %d fields", maxIndexFields)
	case c.Index(names) != nil:
		return errors.New("it is declared twice")
	}
	index, definition := &Index{Names: names, collection: c}, []any{c.Prefix}
	for _, name := range names {
		place := c.Field(name)
		if place < 0 || slices.Contains(index.Fields, place) {
			return fmt.Errorf("it names fields, each once, and %s is not one of those", quote(name))
		}
		c.Fields[place].Indexed = true
		index.Fields, definition = append(index.Fields, place), append(definition, c.origin(c.Fields[place]))
	}
	index.ID = idOf(definition)
	c.Indexes = append(c.Indexes, index)
	return nil
}

// origin says where a field's value comes from, and how it is read. It is hashed into IDs, so it never changes.
func (c *Collection) origin(field Field) string {
	switch field.source {
	case fromKey:
		return fmt.Sprintf("%s in key part %d of %d", field.Type, field.keyPart+1, c.keyParts)
	case fromValue:
		return fmt.Sprintf("%s in the whole value", field.Type)
	}
	return fmt.Sprintf("%s in member %s", field.Type, field.Name)
}

func idOf(definition []any) string {
	var spelled []byte
	for _, part := range definition {
		spelled = fmt.Appendf(spelled, "%v\x00", part)
	}
	hash := sha256.Sum256(spelled)
	return fmt.Sprintf("%x", hash[:6])
}

func checkColumnName(name string) error {
	if !columnName.MatchString(name) {
		return errors.New("a name is a letter followed by at most 47 letters, digits and _")
	}
	return nil
}

// collectionBreaks names what readers of the collections can no longer rely on.
func collectionBreaks(before, after *ABI) (breaks []string) {
	for _, old := range before.collections {
		next, about := after.Collection(old.Name), "collection "+old.Name
		if next == nil {
			breaks = append(breaks, about+" was removed")
			continue
		}
		if next.Prefix != old.Prefix {
			breaks = append(breaks, about+": its prefix changed")
		}
		for _, field := range old.Fields {
			if place := next.Field(field.Name); place < 0 {
				breaks = append(breaks, fmt.Sprintf("%s: field %s was removed", about, field.Name))
			} else if then, now := old.origin(field), next.origin(next.Fields[place]); then != now {
				breaks = append(breaks, fmt.Sprintf("%s: field %s was %s, and is %s", about, field.Name, then, now))
			}
		}
		for _, index := range old.Indexes {
			if next.Index(index.Names) == nil {
				breaks = append(breaks, fmt.Sprintf("%s: index %s was removed", about, index))
			}
		}
	}
	return breaks
}
