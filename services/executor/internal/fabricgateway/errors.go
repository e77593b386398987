package fabricgateway

import (
	"context"
	"errors"
	"net"
	"net/http"

	"github.com/hyperledger/fabric-protos-go-apiv2/gateway"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/engine"
)

var (
	errStopping = status.Error(codes.Unavailable, "this executor is stopping; try again")
	errInternal = status.Error(codes.Internal, "the executor has failed; its log says why")
)

// asStatus gives a code to the errors for which a method has chosen none.
func (s *gatewayService) asStatus(err error) error {
	if _, chosen := status.FromError(err); chosen {
		return err
	}
	if refusal, refused := errors.AsType[*problem.Problem](err); refused {
		return status.Error(codeOf(refusal.Status), refusal.Detail)
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return status.FromContextError(err).Err()
	case errors.Is(err, chain.ErrUnavailable):
		return status.Error(codes.Unavailable, "the database is unavailable; try again")
	case errors.Is(err, engine.ErrStopped), errors.Is(err, chain.ErrFenced), s.waits.Err() != nil:
		return errStopping
	case errors.Is(err, context.Canceled):
		return status.FromContextError(err).Err()
	}
	s.log.Error("a request to the Fabric Gateway failed", "error", err)
	return errInternal
}

func codeOf(httpStatus int) codes.Code {
	switch httpStatus {
	case http.StatusBadRequest:
		return codes.InvalidArgument
	case http.StatusUnauthorized, http.StatusForbidden:
		return codes.PermissionDenied
	case http.StatusTooManyRequests, http.StatusRequestEntityTooLarge:
		return codes.ResourceExhausted
	case http.StatusServiceUnavailable:
		return codes.Unavailable
	}
	return codes.FailedPrecondition
}

// finalRefusal returns the problem in err, unless the same request may succeed later.
func finalRefusal(err error) *problem.Problem {
	if refusal, refused := errors.AsType[*problem.Problem](err); refused && !problem.IsTemporary(err) {
		return refusal
	}
	return nil
}

// withDetail returns an error that carries an endorsing peer's own words, as applications print them.
func (r *request) withDetail(code codes.Code, message, msp, detail string) error {
	plain := status.New(code, message)
	detailed, err := plain.WithDetails(&gateway.ErrorDetail{Address: r.peerAddress(), MspId: msp, Message: detail})
	if err != nil {
		return plain.Err()
	}
	return detailed.Err()
}

// peerAddress is the peer that the client believes it has reached.
func (r *request) peerAddress() string {
	address := r.connection.LocalAddr().String()
	client, _ := peer.FromContext(r.ctx)
	if secure, ok := client.AuthInfo.(credentials.TLSInfo); ok && secure.State.ServerName != "" {
		_, port, _ := net.SplitHostPort(address)
		return net.JoinHostPort(secure.State.ServerName, port)
	}
	return address
}
