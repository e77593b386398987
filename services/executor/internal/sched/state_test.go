package sched

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestTheManualsDiagramIsTheTableOfTransitions(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/internals/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	diagram := "```mermaid\nstateDiagram-v2\n"
	for _, transition := range Transitions {
		diagram += fmt.Sprintf("    %s --> %s: %s\n", transition.From, transition.To, transition.When)
	}
	diagram += "```\n"
	if !strings.Contains(strings.ReplaceAll(string(page), "\r", ""), diagram) {
		t.Errorf("docs/internals/architecture.md should have this diagram:\n%s", diagram)
	}
}

func TestAJobCanFinishFromEveryState(t *testing.T) {
	var canFinish [stateCount]bool
	canFinish[Durable], canFinish[Dropped], canFinish[Held] = true, true, true
	for range stateCount {
		for _, transition := range Transitions {
			canFinish[transition.From] = canFinish[transition.From] || canFinish[transition.To]
		}
	}
	for state, can := range canFinish {
		if !can {
			t.Errorf("a job that is %s stays for ever", State(state))
		}
	}
}
