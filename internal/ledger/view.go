package ledger

import (
	"slices"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Viewer is somebody who reads the ledger. Every way out asks it what to show. Its zero value is an outsider.
type Viewer struct {
	// All is set for an auditor, and for the ledger's own services.
	All bool `json:"all,omitzero"`
	// Names are those under which an audience may list the reader now: its own, and those of its
	// organisation, roles and groups.
	Names []string `json:"names,omitempty"`
}

// Sees is the one decision on who sees what.
func (v Viewer) Sees(audience Audience) bool {
	return audience == "" || v.All || slices.ContainsFunc(v.Names, audience.Has)
}

// Value returns a stored value and its audience. What is hidden is nil, like what is absent.
func (v Viewer) Value(stored jsonx.Raw) (jsonx.Raw, Audience) {
	if value, audience := Unseal(stored); v.Sees(audience) {
		return value, audience
	}
	return nil, ""
}

// Parts hides the parts that are not for the viewer. If none is, not even their number shows.
func (v Viewer) Parts(parts Parts) Parts {
	if v.All {
		return parts
	}
	return parts.Keep(func(_ int, part *Part) bool { return v.Sees(part.Audience) })
}

// Entry is Parts for a block's entry.
func (v Viewer) Entry(entry Entry) Entry {
	entry.Parts = v.Parts(entry.Parts)
	return entry
}

// Show returns a stored receipt as the API shows it to the viewer.
func (v Viewer) Show(leaf []byte, parts Parts) ([]byte, error) {
	if !slices.ContainsFunc(parts, func(part Part) bool { return part.Kind != "" && v.Sees(part.Audience) }) {
		return Worded(leaf), nil
	}
	receipt, err := OpenReceipt(leaf, parts)
	if err != nil {
		return nil, err
	}
	return v.View(receipt).AppendOpen(make([]byte, 0, len(leaf)+2*parts.SizeBytes())), nil
}

// View returns a receipt without what the viewer may not see, and without Parts. It is what OpenReceipt makes
// of the leaf and the viewer's parts. The caller must not change it.
func (v Viewer) View(r *Receipt) *Receipt {
	if !r.IsSealed() {
		return r
	}
	view := *r
	view.Parts = nil
	if v.All {
		return &view
	}
	view.Seed, view.Actions, view.Writes = Hash{}, slices.Clone(r.Actions), make([]Write, 0, len(r.Writes))
	if last := r.lastExplicit(); last != nil && !v.Sees(last.ResultAudience) {
		view.Result = nil
	}
	for i := range view.Actions {
		v.narrow(&view.Actions[i])
	}
	for _, write := range r.Writes {
		if seen, shows := v.Write(write); shows {
			view.Writes = append(view.Writes, seen)
		}
	}
	switch e := r.Error; {
	case e == nil || v.Sees(e.Audience):
	case v.Sees(Audience(r.Sender)):
		view.Error = &Error{Code: e.Code, Contract: e.Contract, Audience: Audience(r.Sender)}
	default:
		view.Error = sealedError(e)
	}
	if e := view.Error; e != nil && e.Message == "" && e.Audience != "" {
		view.Error = &Error{Code: e.Code, Message: "the details are sealed", Contract: e.Contract, Audience: e.Audience}
	}
	return &view
}

func (v Viewer) narrow(trace *Trace) {
	if !v.Sees(trace.Audience) {
		trace.Args, trace.Audience = nil, ""
	}
	if !v.Sees(trace.ResultAudience) {
		trace.Result, trace.ResultAudience = nil, ""
	}
	trace.Events = slices.DeleteFunc(slices.Clone(trace.Events), func(e Event) bool { return !v.Sees(e.Audience) })
	trace.Erased = trace.Erased && (trace.Audience != "" || trace.ResultAudience != "" ||
		slices.ContainsFunc(trace.Events, func(e Event) bool { return e.Audience != "" }))
}

// Write returns a write as the viewer sees it, if at all. Those who saw the key before, and no longer do, see
// a deletion.
func (v Viewer) Write(write Write) (seen Write, shows bool) {
	if !v.Sees(write.Former) {
		write.Former = ""
	}
	switch {
	case v.Sees(write.Audience):
		return write, true
	case write.WasPublic || write.Former != "":
		return Write{Key: write.Key, Audience: write.Former}, true
	}
	return Write{}, false
}
