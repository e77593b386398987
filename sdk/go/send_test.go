package indenture

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestSendingOutlivesAnIdleConnectionAndReportsARefusal(t *testing.T) {
	executor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Header.Get("Authorization") != "Bearer secret" || string(body) == "bad" {
			w.WriteHeader(http.StatusGone)
		}
		_, _ = w.Write(body)
	}))
	defer executor.Close()
	s, err := newSender(Config{Address: executor.URL, Token: "secret"})
	if err != nil {
		t.Fatal(err)
	}
	for _, body := range []string{"first", strings.Repeat("long", 1<<16), "last"} {
		for range 2 {
			if answer, err := s.send(t.Context(), []byte(body)); err != nil || string(answer) != body {
				t.Fatalf("%.8s was answered %.8s, %v", body, answer, err)
			}
		}
		executor.CloseClientConnections()
	}
	if _, err := s.send(t.Context(), []byte("bad")); err == nil || !strings.Contains(err.Error(), "410 Gone: bad") {
		t.Errorf("a refusal gave %v", err)
	}
}
