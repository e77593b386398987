package mango

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

var indexPath = regexp.MustCompile(`^META-INF/statedb/couchdb/(?:collections/([A-Za-z0-9_-]+)/)?indexes/.*\.json$`)

// ReadIndexes reads the files under a chaincode's META-INF/statedb, which are given by their paths from META-INF on.
func ReadIndexes(files map[string][]byte) (indexes []Index, _ error) {
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if strings.HasPrefix(path[strings.LastIndexByte(path, '/')+1:], ".") { // Fabric's packager skips it too
			continue
		}
		found := indexPath.FindStringSubmatch(path)
		if found == nil {
			return nil, fmt.Errorf("%s: an index is a .json file in META-INF/statedb/couchdb/indexes, or in "+
				"META-INF/statedb/couchdb/collections/NAME/indexes", path)
		}
		index, err := readIndex(files[path])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		index.Collection = found[1]
		// In CouchDB a later index replaces one of the same name.
		indexes = append(slices.DeleteFunc(indexes, func(earlier Index) bool {
			return index.Design != "" && index.Name != "" && earlier.Design == index.Design &&
				earlier.Name == index.Name && earlier.Collection == index.Collection
		}), index)
	}
	return indexes, nil
}

func readIndex(file []byte) (index Index, err error) {
	var source struct {
		Index struct {
			Fields []jsonx.Raw `json:"fields"`
			Filter jsonx.Raw   `json:"partial_filter_selector"`
		} `json:"index"`
		Design string `json:"ddoc"`
		Name   string `json:"name"`
		Type   string `json:"type"`
	}
	if err := jsonx.UnmarshalFile(file, &source, jsonx.UnmarshalStrict); err != nil {
		return index, err
	}
	if source.Type != "" && source.Type != "json" {
		return index, errors.New(`the type of an index must be "json"`)
	}
	index = Index{Design: strings.TrimPrefix(source.Design, designPrefix), Name: source.Name}
	for _, spec := range source.Index.Fields {
		decoded, _ := decode(spec)
		name, direction := sortSpec(decoded) // every index is read in both directions
		if name == "" || !strings.EqualFold(direction, "asc") && !strings.EqualFold(direction, "desc") {
			return index, errors.New(`each of "fields" is a name, {"NAME": "asc"} or {"NAME": "desc"}`)
		}
		index.Fields = append(index.Fields, name)
	}
	if filter, given := decode(source.Index.Filter); given && string(encode(filter)) != "{}" {
		index.Filter = encode(filter)
	}
	_, err = index.Compile()
	return index, err
}
