package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"time"
)

type plainCall struct {
	Token, Action string
	Args          struct {
		// Text is sent Repeat times, with $TOKEN for the call's token and $EARLIER for the last one's.
		Text, Bearer string
		Repeat       int
		Key          string
	}
}

func servePlainly(features string) {
	stream := request(http.MethodGet, "/v1/connect?concurrency=1"+features, "", "")
	earlier := ""
	for lines := json.NewDecoder(stream.Body); ; {
		var line struct {
			Calls  []plainCall
			Values map[string]any
		}
		if lines.Decode(&line) != nil {
			return
		}
		if len(line.Calls) != 1 || line.Values != nil && features == "" {
			log.Fatal("got a run or values without having asked")
		}
		call := line.Calls[0]
		var result any
		writes := map[string]any{}
		switch call.Action {
		case "add":
			value, sent := line.Values[call.Args.Key]
			if !sent {
				value = get(call.Token, call.Args.Key)
			}
			count, _ := value.(float64)
			writes[call.Args.Key] = count + 1
		case "hang":
			log.Print("token ", call.Token)
			_ = hang(nil)
		case "hang_up":
			_ = stream.Body.Close()
			time.Sleep(time.Hour)
		case "secrets":
			result = map[string]string{"bearer": os.Getenv("INDENTURE_TOKEN"), "token": call.Token}
		case "say":
			text := strings.NewReplacer("$TOKEN", call.Token, "$EARLIER", earlier).Replace(call.Args.Text)
			result = send(strings.Repeat(text, max(call.Args.Repeat, 1)), call.Args.Bearer)
		}
		ending, _ := json.Marshal(map[string]any{
			"token": call.Token, "success": map[string]any{"result": result, "writes": writes},
		})
		send(string(ending), "")
		earlier = call.Token
	}
}

func get(token, key string) any {
	response := request(http.MethodPost, "/v1/send", fmt.Sprintf(`{"token":%q,"get":[{"key":%q}]}`, token, key), "")
	defer func() { _ = response.Body.Close() }()
	answer := struct{ Values [1]any }{}
	_ = json.NewDecoder(response.Body).Decode(&answer) // a call that has ended gets no value, and needs none
	return answer.Values[0]
}

func send(body, bearer string) string {
	response := request(http.MethodPost, "/v1/send", body, bearer)
	defer func() { _ = response.Body.Close() }()
	answer, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, strings.TrimSpace(string(answer)))
}

var client = http.Client{Transport: &http.Transport{DialContext: func(
	context.Context, string, string,
) (net.Conn, error) {
	scheme, address, _ := strings.Cut(os.Getenv("INDENTURE_ADDRESS"), "://")
	return net.Dial(strings.Replace(scheme, "http", "tcp", 1), address)
}}}

func request(method, path, body, bearer string) *http.Response {
	r, err := http.NewRequest(method, "http://executor"+path, strings.NewReader(body))
	if err != nil {
		log.Fatal(err)
	}
	r.Header.Set("Authorization", "Bearer "+cmp.Or(bearer, os.Getenv("INDENTURE_TOKEN")))
	response, err := client.Do(r)
	if err != nil {
		log.Fatal(err)
	}
	return response
}
