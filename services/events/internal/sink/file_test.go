package sink_test

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/indenture/indenture/services/events/internal/sink"
)

func fileSinks(t *testing.T) (*sink.Sinks, *sink.Delivery, string) {
	sinks, path := newSinks(t), filepath.Join(t.TempDir(), "feed.jsonl")
	sinks.Files = map[string]string{"audit": path}
	return sinks, newDelivery(sink.Target{Type: sink.TypeFile}), path
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want || err != nil {
		t.Errorf("got %.300q, %v\nwant %.300q", got, err, want)
	}
}

func TestAFileLosesOnlyTheHalfLineThatACrashLeft(t *testing.T) {
	batch := items(t)[:1]
	line := string(batch[0].Append(nil)) + "\n"
	for before, kept := range map[string]string{
		"":                                       "",
		line:                                     line,
		line + line[:3]:                          line,
		line + line[:40]:                         line,
		line[:40] + strings.Repeat("x", 200<<10): "",
		"somebody's note":                        "somebody's note\n",
	} {
		sinks, delivery, path := fileSinks(t)
		if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		send(t, open(t, sinks, delivery), batch)
		wantFile(t, path, kept+line)
	}
}

func TestARotatedFileIsMadeAnew(t *testing.T) {
	sinks, delivery, path := fileSinks(t)
	out, batch := open(t, sinks, delivery), items(t)
	send(t, out, batch[:1])
	if err := os.Rename(path, path+".1"); err != nil {
		t.Fatal(err)
	}
	send(t, out, batch[1:2])
	wantFile(t, path+".1", string(batch[0].Append(nil))+"\n")
	wantFile(t, path, string(batch[1].Append(nil))+"\n")
}

func TestAPipeTakesMessagesOnlyWhileSomethingReadsIt(t *testing.T) {
	sinks, delivery, path := fileSinks(t)
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := sinks.Open(t.Context(), delivery); err == nil || !strings.Contains(err.Error(), "nothing reads") {
		t.Fatalf("got %v", err)
	}
	reader, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	out, batch := open(t, sinks, delivery), items(t)[:1]
	send(t, out, batch)
	if line, err := bufio.NewReader(reader).ReadString('\n'); line != string(batch[0].Append(nil))+"\n" {
		t.Errorf("got %q, %v", line, err)
	}
	_ = reader.Close()
	if _, err := out.Send(t.Context(), batch); err == nil {
		t.Error("a closed pipe took a message")
	}
}
