package wavescontract

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/indenture/indenture/internal/wavespb"
)

var actions = map[string]func(*call) error{
	// add adds 1 to the integer under the param "key". It also stores the call's height, under "height".
	"add": func(c *call) error {
		entry, err := c.get(c.text("key"))
		c.putInteger(c.text("key"), entry.GetInteger()+1)
		c.putInteger("height", c.Block.Height)
		return err
	},
	// put stores all other params.
	"put": func(c *call) error {
		for _, param := range c.Transaction.Params {
			if param.Key != "action" {
				c.result.Writes = append(c.result.Writes, param)
			}
		}
		return nil
	},
	// show stores the call, without its token and params, as JSON under "answer".
	"show": func(c *call) error {
		shown := proto.CloneOf(c.Call)
		shown.Token, shown.Transaction.Params = "", nil
		c.putText("answer", compact(shown))
		return nil
	},
	"ask":     ask,
	"operate": operate,
	"scratch": func(*call) error { return os.WriteFile("contract.log", []byte("called\n"), 0o600) },

	"refuse":  func(c *call) error { return errors.New(c.text("message")) },
	"fragile": func(*call) error { return errRecoverable },

	// The rest misbehave.
	"hang_up": func(c *call) error {
		c.hangUp()
		return errNoResult
	},
	"wrong_id": func(c *call) error {
		c.result.TransactionId = "other"
		return nil
	},
	"wrong_token": func(c *call) error {
		c.ctx = authorized("Bearer " + c.Token)
		return nil
	},
	// garble commits the param "bytes", so many "times" over, as its result.
	"garble": func(c *call) error {
		message := &emptypb.Empty{}
		times := int(c.param("times").GetInteger())
		message.ProtoReflect().SetUnknown([]byte(strings.Repeat(string(c.param("bytes").GetBinary()), times)))
		_ = c.conn.Invoke(c.ctx, wavespb.ContractService_CommitExecutionSuccess_FullMethodName, message,
			&emptypb.Empty{})
		return errNoResult
	},
	// flood reads the param "key" so many "times", with the param "token" if there is one.
	"flood": func(c *call) error {
		own := c.ctx
		if c.param("token") != nil {
			c.ctx = authorized(c.text("token"))
		}
		for range c.param("times").GetInteger() {
			_, _ = c.get(c.text("key"))
		}
		c.ctx = own
		return nil
	},
}

// ask calls the param "method", such as UtilService.GetNodeTime, with the JSON in "request". Under "answer" it
// stores the answer as JSON, or else the error's status, the node's code and the message.
func ask(c *call) error {
	service, name, _ := strings.Cut(c.text("method"), ".")
	method := wavespb.File_waves_proto.Services().ByName(protoreflect.Name(service)).Methods().
		ByName(protoreflect.Name(name))
	request, answer := dynamicpb.NewMessage(method.Input()), dynamicpb.NewMessage(method.Output())
	if err := protojson.Unmarshal([]byte(c.text("request")), request); err != nil {
		return err
	}
	var trailer metadata.MD
	err := c.conn.Invoke(c.ctx, "/wavesenterprise."+service+"/"+name, request, answer, grpc.Trailer(&trailer))
	if err != nil {
		c.putText("answer", fmt.Sprint(status.Code(err), " ", trailer.Get("error-code"), " ",
			status.Convert(err).Message()))
	} else {
		c.putText("answer", compact(answer))
	}
	return nil
}

// operate commits the asset operations in the param "operations", a JSON list. In it, $new is the asset
// of nonce 1 and $sender the sender's address. It stores $new under "asset".
func operate(c *call) error {
	id, err := c.node.CalculateAssetId(c.ctx, &wavespb.Nonce{Nonce: 1})
	if err != nil {
		return err
	}
	list := strings.NewReplacer("$new", id.Value, "$sender", c.Transaction.Sender).Replace(c.text("operations"))
	err = protojson.Unmarshal([]byte(`{"operations":`+list+`}`), &c.result)
	c.result.TransactionId = c.Transaction.Id
	c.putText("asset", id.Value)
	return err
}

// compact takes out the spaces that protojson varies on purpose.
func compact(message proto.Message) string {
	text, _ := json.Marshal(json.RawMessage(protojson.Format(message))) // it is valid
	return string(text)
}
