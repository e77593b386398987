package dev

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/app/bundled"
)

func TestOnlyATerminalIsShownTheLinkAndNobodyTheKey(t *testing.T) {
	running := Running{link: NewSignInLink("the-secret"), contracts: &bundled.Set{}}
	for _, terminal := range []bool{true, false} {
		var text strings.Builder
		running.Greet(&text, terminal)
		hasLink := strings.Contains(text.String(), running.link.code)
		if hasLink != terminal || strings.Contains(text.String(), "the-secret") {
			t.Errorf("with terminal=%t:\n%s", terminal, &text)
		}
	}
}

func TestTheLinksCodeGivesTheKeyOnce(t *testing.T) {
	link := NewSignInLink("the-secret")
	for i, try := range []struct {
		code  string
		works bool
	}{{"", false}, {"guess", false}, {link.code, true}, {link.code, false}} {
		request, answer := httptest.NewRequest(http.MethodPost, "/dev/sign-in", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+try.code)
		link.Handler(http.NotFoundHandler()).ServeHTTP(answer, request)
		hasKey := strings.Contains(answer.Body.String(), "the-secret")
		if hasKey != try.works || (answer.Code == http.StatusGone) == try.works {
			t.Errorf("try %d: %d %s", i, answer.Code, answer.Body)
		}
	}
}
