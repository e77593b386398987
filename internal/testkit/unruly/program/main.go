// Command program is the contract of package unruly. Its first argument is its mode.
package main

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/internal/container/launch"
	indenture "github.com/indenture/indenture/sdk/go"
)

type args struct {
	Key     string `json:"key"`
	Text    string `json:"text"`
	Account string `json:"account"`
	Memo    string `json:"memo"`
	Limit   int    `json:"limit"`
}

func main() {
	launch.RunIfLauncher()
	log.SetFlags(0)
	switch os.Args[1] {
	case "stillborn":
		log.Print("the settings are missing")
		os.Exit(7)
	case "mute":
		time.Sleep(time.Hour)
	case "plain":
		servePlainly("")
	case "forgetful":
		servePlainly("&features=prefetch")
	case "doubled":
		indenture.Main(contract(2))
	default:
		indenture.Main(contract(1))
	}
}

func contract(step int) indenture.Contract {
	identity := rand.Text()
	var stumbles atomic.Int64
	add := indenture.Typed(func(c *indenture.Call, a args) error {
		count := 0
		c.Get(a.Key, &count)
		count += step
		c.Put(a.Key, count)
		c.Emit("added", map[string]any{"key": a.Key, "count": count})
		c.Return(count)
		return nil
	})
	notifications := indenture.Handlers{"token/transfer": indenture.Typed(func(c *indenture.Call, a args) error {
		if a.Memo == "hang" {
			return hang(c)
		}
		c.Put("last_payer", c.Sender)
		return nil
	})}
	return indenture.Contract{Notifications: notifications, Actions: indenture.Handlers{
		"pay": indenture.Typed(func(c *indenture.Call, a args) error {
			c.Inline("token", "transfer", map[string]string{
				"to": a.Account, "amount": fmt.Sprint(step), "symbol": a.Text,
			})
			return nil
		}),
		"add": add,
		// promise schedules an add for now.
		"promise": indenture.Typed(func(c *indenture.Call, a args) error {
			c.Schedule(a.Key, c.Time, cmp.Or(a.Account, c.Receiver), "add", map[string]string{"key": a.Key})
			return nil
		}),
		"identify": func(c *indenture.Call) error {
			c.Return(identity)
			return nil
		},
		// linger is an add that hangs in the one container whose identity it is given.
		"linger": indenture.Typed(func(c *indenture.Call, a args) error {
			if a.Text == identity {
				return hang(c)
			}
			return add(c)
		}),
		// stumble fails every other time.
		"stumble": func(c *indenture.Call) error {
			tries := stumbles.Add(1)
			if tries%2 == 1 {
				return indenture.Recoverable("not_yet", "try again")
			}
			c.Return(tries)
			return nil
		},
		"scan": indenture.Typed(func(c *indenture.Call, a args) error {
			keys := []string{}
			for item := range c.Scan(indenture.Range{Prefix: a.Key, Limit: a.Limit}) {
				keys = append(keys, item.Key)
			}
			c.Return(keys)
			return nil
		}),
		"print": indenture.Typed(func(_ *indenture.Call, a args) error {
			fmt.Println(os.ExpandEnv(a.Text))
			return nil
		}),
		"fragile": indenture.Typed(func(c *indenture.Call, a args) error {
			log.Print("fragile ", c.ID)
			if !c.Exists(a.Account) {
				return indenture.Recoverable("not_yet", "%s does not exist", a.Account)
			}
			return nil
		}),
		"refuse":  func(*indenture.Call) error { return indenture.Refuse("not_today", "come back tomorrow") },
		"fatal":   func(*indenture.Call) error { return indenture.Fatal("corrupt", "the books do not add up") },
		"panic":   func(*indenture.Call) error { panic("on purpose") },
		"hang":    hang,
		"spin":    spin,
		"crash":   crash,
		"hog":     hog,
		"flood":   flood,
		"fork":    fork,
		"inspect": inspect,
		"append":  indenture.Typed(appendToFile),
	}}
}

func hang(*indenture.Call) error {
	log.Print("hanging")
	time.Sleep(time.Hour)
	return nil
}

func spin(*indenture.Call) error {
	for {
		runtime.Gosched()
	}
}

func crash(*indenture.Call) error {
	log.Print("last words")
	os.Exit(3)
	return nil
}

func hog(*indenture.Call) error {
	var held [][]byte
	for len(held) < 1024 { // bounded, should the sandbox's limit be missing
		held = append(held, bytes.Repeat([]byte{1}, 1<<20))
	}
	runtime.KeepAlive(held)
	return nil
}

func flood(*indenture.Call) error {
	for text := strings.Repeat(strings.Repeat("x", 99)+"\n", 100); ; {
		fmt.Print(text)
	}
}

// fork returns how many children it could have at once, of the 200 that it tries.
func fork(c *indenture.Call) error {
	count := 0
	for ; count < 200; count++ {
		child := exec.Command(os.Args[0], "mute")
		if child.Start() != nil {
			break
		}
		defer func() { _, _ = child.Process.Kill(), child.Wait() }()
	}
	c.Return(count)
	return nil
}

// appendToFile adds a text to the file Key, Limit times or once. It returns the file's content, or the error.
func appendToFile(c *indenture.Call, a args) error {
	file, err := os.OpenFile(a.Key, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	for i := 0; i < max(a.Limit, 1) && err == nil; i++ {
		_, err = file.WriteString(a.Text)
	}
	_ = file.Close()
	if err != nil {
		c.Return(err.Error())
		return nil
	}
	content, err := os.ReadFile(a.Key)
	c.Return(string(content))
	return err
}

// inspect describes the sandbox from within.
func inspect(c *indenture.Call) error {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return err
	}
	field := func(name string) string {
		return string(regexp.MustCompile(name + `:\s*(\S+)`).FindSubmatch(status)[1])
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	networks, writable := []string{}, []string{}
	for _, found := range interfaces {
		if found.Flags&net.FlagUp != 0 && found.Flags&net.FlagLoopback == 0 {
			networks = append(networks, found.Name)
		}
	}
	for _, folder := range []string{"/", "/run/indenture", "/tmp"} {
		if os.WriteFile(folder+"/probe", nil, 0o600) == nil {
			writable = append(writable, folder)
		}
	}
	c.Return(map[string]any{
		"uid": os.Getuid(), "capabilities": field("CapBnd"), "no_new_privileges": field("NoNewPrivs"),
		"networks": networks, "writable": writable,
	})
	return nil
}
