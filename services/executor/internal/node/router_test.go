package node

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestAStandbyKeepsRequestsForTheSuccessorOfAHolderThatLeaves(t *testing.T) {
	arrived, answer := make(chan struct{}), make(chan struct{})
	holder := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		arrived <- struct{}{}
		<-answer
		w.WriteHeader(http.StatusAccepted)
	}))
	defer holder.Close()
	var standby router
	send := func() <-chan int {
		status := make(chan int, 1)
		go func() {
			recorder := httptest.NewRecorder()
			standby.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, "/", strings.NewReader("{}")))
			status <- recorder.Code
		}()
		return status
	}
	until := time.Now().Add(time.Hour)
	standby.forwardTo(holder.URL, until)
	underWay := send()
	<-arrived

	standby.forwardTo(holder.URL+leavingMark, until)
	kept := send()
	close(answer)
	if status := <-underWay; status != http.StatusAccepted {
		t.Errorf("the request under way got %d", status)
	}
	if standby.ready() != nil || standby.patience() <= maxRouteWait {
		t.Errorf("the standby is ready: %v, and waits for %s", standby.ready(), standby.patience())
	}
	standby.serve(t.Context(), http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	select {
	case status := <-kept:
		if status != http.StatusOK {
			t.Errorf("the request that was kept got %d", status)
		}
	case <-arrived:
		t.Error("a request went to the holder that leaves")
	}
}
