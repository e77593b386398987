package coordinator

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// Kind says how a participant is spoken to.
type Kind string

// The kinds. The participant of KindLocal has that name too.
const (
	KindLocal  Kind = "local"
	KindLedger Kind = "ledger"
	KindHTTP   Kind = "http"
)

// everyAccount, among an entry's accounts, opens it to all.
const everyAccount = "*"

// Participant is what users may know of one.
type Participant struct {
	Name        string   `json:"name"`
	Kind        Kind     `json:"kind"`
	Coordinator string   `json:"coordinator,omitzero"`
	Contracts   []string `json:"contracts,omitzero"`
}

// entry is a participant as the operator writes it.
type entry struct {
	Name      string   `json:"name"`
	Kind      Kind     `json:"kind"`
	URL       string   `json:"url"`
	Key       string   `json:"key"`
	Contracts []string `json:"contracts"`
	// Accounts, if given, are the only ones that may name it. A ledger may leave them out, since it checks
	// each user's rights. A service would do for anybody what the operator's key allows.
	Accounts []string `json:"accounts"`
}

type directory []entry

func parseDirectory(text []byte) (directory, error) {
	var file struct {
		Participants directory `json:"participants"`
	}
	if err := jsonx.UnmarshalFile(text, &file, jsonx.UnmarshalStrict); err != nil {
		return nil, fmt.Errorf(`expected {"participants": [{"name", "kind", "url", "key"}]}: %w`, err)
	}
	known := file.Participants
	if known.lookUp(string(KindLocal)) == nil {
		known = slices.Insert(known, 0, entry{Name: string(KindLocal), Kind: KindLocal})
	}
	for i := range known {
		if err := known[i].complete(); err != nil {
			return nil, fmt.Errorf("participant %q: %w", known[i].Name, err)
		}
		if known[:i].lookUp(known[i].Name) != nil {
			return nil, fmt.Errorf("participant %q is listed twice", known[i].Name)
		}
	}
	return known, nil
}

func (e *entry) complete() error {
	if err := ledger.CheckName(e.Name); err != nil {
		return err
	}
	e.URL, e.Key = strings.TrimRight(strings.TrimSpace(e.URL), "/"), strings.TrimSpace(e.Key)
	if e.Contracts == nil && e.Kind != KindHTTP {
		e.Contracts = []string{ledger.LocksContract, "token"}
	}
	address, err := url.Parse(e.URL)
	_, isAPIKey := ledger.APIKeyAccount(e.Key)
	switch {
	case e.Kind != KindLocal && e.Kind != KindLedger && e.Kind != KindHTTP:
		return errors.New("kind must be ledger, http or local")
	case e.Kind == KindLocal || e.Name == string(KindLocal):
		if e.Name != string(e.Kind) || e.URL != "" || e.Key != "" {
			return errors.New("this ledger has the name local and the kind local, and needs no url or key")
		}
	case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" ||
		address.User != nil || strings.ContainsAny(e.URL, "?#"):
		return errors.New("url must begin with http:// or https://, and hold no password or query")
	case e.Kind == KindLedger && !isAPIKey:
		return errors.New("key must be the API key of an account on that ledger")
	case e.Kind == KindHTTP && e.Contracts != nil:
		return errors.New("only a ledger has contracts")
	case e.Kind == KindHTTP && e.Accounts == nil:
		return errors.New(`a service needs accounts: those who may have it make changes, or ["*"] for every account`)
	}
	for _, account := range e.Accounts {
		if err := ledger.CheckName(account); err != nil && account != everyAccount {
			return fmt.Errorf("accounts: %w", err)
		}
	}
	return nil
}

func (e *entry) public() Participant {
	participant := Participant{Name: e.Name, Kind: e.Kind, Contracts: e.Contracts}
	switch e.Kind {
	case KindLocal:
		participant.Coordinator = ledger.SystemAccount
	case KindLedger:
		participant.Coordinator, _ = ledger.APIKeyAccount(e.Key)
	case KindHTTP:
	}
	return participant
}

func (d directory) lookUp(name string) *entry {
	if i := slices.IndexFunc(d, func(e entry) bool { return e.Name == name }); i >= 0 {
		return &d[i]
	}
	return nil
}

func (d directory) openTo(account string) []Participant {
	var open []Participant
	for _, e := range d {
		if e.Accounts == nil || slices.Contains(e.Accounts, account) || slices.Contains(e.Accounts, everyAccount) {
			open = append(open, e.public())
		}
	}
	return open
}

func (d directory) find(name, account string) (Participant, error) {
	var names []string
	for _, participant := range d.openTo(account) {
		if participant.Name == name {
			return participant, nil
		}
		names = append(names, participant.Name)
	}
	if d.lookUp(name) != nil {
		return Participant{}, problem.New(http.StatusForbidden, "participant_not_allowed",
			"the operator has not opened %s to %s", name, account)
	}
	return Participant{}, problem.New(http.StatusBadRequest, "unknown_participant",
		"no participant is named %.80q; the operator has set up: %s", name, strings.Join(names, ", "))
}

// directoryFile is the operator's file. It is read at every use, so that a new participant or a
// rotated key needs no restart.
type directoryFile struct {
	path string

	mu        sync.Mutex
	text      []byte
	known     directory
	complaint string
}

// read returns the last good contents. It returns each fault of the file once.
func (f *directoryFile) read() (directory, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.refresh()
	if err == nil {
		f.complaint = ""
	} else if err.Error() != f.complaint {
		f.complaint = err.Error()
		return f.known, fmt.Errorf("participants file %s: %w", f.path, err)
	}
	return f.known, nil
}

func (f *directoryFile) refresh() (err error) {
	text := []byte("{}")
	if f.path != "" {
		text, err = os.ReadFile(f.path)
		if err != nil {
			return err
		}
	}
	if f.known != nil && bytes.Equal(text, f.text) {
		return nil
	}
	known, err := parseDirectory(text)
	if err == nil {
		f.text, f.known = text, known
	}
	return err
}
