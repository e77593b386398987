package abi

import (
	"errors"
	"net/netip"
	"regexp"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// formatSteps is what checking a format costs for each bytesPerStep of a string.
const formatSteps = 64

// format is a value of the keyword "format" that is checked. The library's checks may change with its version,
// and these decide results.
type format struct {
	example string
	admits  func(text string) bool
}

const (
	hostLabel = `[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?`
	mailAtom  = "[\\w!#$%&'*+/=?^`{|}~-]+"
)

var (
	hostname = regexp.MustCompile(`^` + hostLabel + `(\.` + hostLabel + `)*$`)
	mailbox  = regexp.MustCompile(`^(` + mailAtom + `(\.` + mailAtom + `)*|"([ !#-\[\]-~]|\\[ -~])*")$`)
	uri      = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:([\w.~:/?#\[\]@!$&'()*+,;=-]|%[[:xdigit:]]{2})*$`)
	uuid     = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)
	duration = regexp.MustCompile(`^P(\d+W|(\d+Y)?(\d+M)?(\d+D)?(T(\d+H)?(\d+M)?(\d+(\.\d+)?S)?)?)$`)
)

var formats = map[string]format{
	"date-time": {"2026-01-31T09:30:00Z", isTimestamp},
	"date":      {"2026-01-31", func(text string) bool { return isTimestamp(text + "T00:00:00Z") }},
	"time":      {"09:30:00Z", func(text string) bool { return isTimestamp("2000-01-01T" + text) }},
	"duration": {"P1DT12H", func(text string) bool {
		return duration.MatchString(text) && text != "P" && !strings.HasSuffix(text, "T")
	}},
	"email": {"ada@example.com", func(text string) bool {
		at := strings.LastIndexByte(text, '@')
		return at > 0 && at <= 64 && mailbox.MatchString(text[:at]) && isHostname(text[at+1:])
	}},
	"hostname": {"example.com", isHostname},
	"ipv4": {"192.0.2.1", func(text string) bool {
		address, err := netip.ParseAddr(text)
		return err == nil && address.Is4()
	}},
	"ipv6": {"2001:db8::1", func(text string) bool {
		address, err := netip.ParseAddr(text)
		return err == nil && address.Is6() && address.Zone() == ""
	}},
	"uri":  {"https://example.com/a", uri.MatchString},
	"uuid": {"123e4567-e89b-12d3-a456-426614174000", uuid.MatchString},
}

func isTimestamp(text string) bool {
	_, valid := parseTimestamp(text)
	return valid
}

func isHostname(text string) bool { return len(text) <= 253 && hostname.MatchString(text) }

var errFormat = errors.New("the string does not have the format")

// checkedFormat returns the format of a subschema, if it is one that is checked.
func (s *schema) checkedFormat(part any) string {
	keywords, _ := part.(map[string]any)
	name, _ := keywords["format"].(string)
	if _, known := formats[name]; !known || !s.checksFormats {
		return ""
	}
	return name
}

func libraryFormat(name string) *jsonschema.Format {
	admits := formats[name].admits
	return &jsonschema.Format{Name: name, Validate: func(value any) error {
		if text, isText := value.(string); isText && !admits(text) {
			return errFormat
		}
		return nil
	}}
}

// HasFormats reports whether any schema checks a format.
func (a *ABI) HasFormats() bool { return a.hasFormats }

// format compares the formats of two subschemas.
func (c *comparison) format(path string, writer, reader map[string]any) {
	wanted := c.reader.checkedFormat(reader)
	if wanted != "" && wanted != c.writer.checkedFormat(writer) && concerns("pattern", writer) {
		c.report(path, "admits less: the format "+wanted+" is now checked", "promises less: the format was "+wanted)
	}
}
