package fabricgateway

import (
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/hyperledger/fabric-protos-go-apiv2/gateway"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// arrived is a stream whose message is there.
type arrived struct {
	grpc.ServerStream
	encoded []byte
}

func (a arrived) RecvMsg(into any) error { return proto.Unmarshal(a.encoded, into.(proto.Message)) }

func TestFewLargeMessagesAreDecodedBeforeTheirSignersAreKnown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &gatewayService{route: isActive, unchecked: semaphore.NewWeighted(maxUncheckedBytes)}
		c := newConnections(testEnv.Log, maxUnproven, maxPartialBytes).add(nil, 0)
		var decoded atomic.Int64
		send := func(size int) *request {
			encoded, _ := proto.Marshal(&gateway.SignedCommitStatusRequest{Request: make([]byte, size)})
			r := &request{ServerStream: arrived{encoded: encoded}, ctx: t.Context(), connection: c}
			go func() {
				var in gateway.SignedCommitStatusRequest
				if s.receive(r, &in) == nil && len(in.GetRequest()) == size {
					decoded.Add(1)
				}
			}()
			synctest.Wait()
			return r
		}
		const large = maxMessageBytes - 16
		first := send(large)
		send(large)
		send(large)
		if send(100); decoded.Load() != 3 || c.receiving != 1 {
			t.Fatalf("%d are decoded and %d wait; only the third should wait", decoded.Load(), c.receiving)
		}
		s.leave(first)
		if synctest.Wait(); decoded.Load() != 4 {
			t.Error("the third still waits")
		}
	})
}
