package notifier

import (
	"github.com/indenture/indenture/services/events/internal/sink"
	"github.com/indenture/indenture/services/events/internal/subscription"
)

// plan says what one replica should do with the subscriptions, by name.
type plan struct{ keep, claim, release []string }

// share gives each replica at most an even part of the work. A file is not shared out: it goes to
// a replica that was told its path.
func share(all []subscription.Listed, holder string, replicas int, files map[string]string) plan {
	room := 0
	for i := range all {
		if !all[i].Paused && all[i].Target.Type != sink.TypeFile {
			room++
		}
	}
	room = (room + replicas - 1) / replicas
	takes := func(s *subscription.Listed) bool {
		if s.Paused || s.Target.Type == sink.TypeFile {
			return !s.Paused && files[s.Name] != ""
		}
		room--
		return room >= 0
	}
	var p plan
	for i := range all {
		if s := &all[i]; s.Holder == holder && takes(s) {
			p.keep = append(p.keep, s.Name)
		} else if s.Holder == holder {
			p.release = append(p.release, s.Name)
		}
	}
	for i := range all {
		if s := &all[i]; s.Holder == "" && takes(s) {
			p.claim = append(p.claim, s.Name)
		}
	}
	return p
}
