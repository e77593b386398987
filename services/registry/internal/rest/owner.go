package rest

import (
	"cmp"
	"net/http"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/httpx"
)

func (s *server) OfferContract(w http.ResponseWriter, r *http.Request, name string, _ api.OfferContractParams) {
	s.apply(w, r, func() (change, error) {
		var request api.ContractOffer
		body, err := httpx.Decode(w, r, &request)
		if err := cmp.Or(err, checkName(name), checkName(request.To)); err != nil {
			return change{}, err
		}
		action := system.Contracts("offer", system.OfferContract{Name: name, To: request.To})
		return change{action: action, body: body, answer: s.answerContract(r, false)}, nil
	})
}

func (s *server) WithdrawOffer(w http.ResponseWriter, r *http.Request, name string, _ api.WithdrawOfferParams) {
	s.apply(w, r, func() (change, error) {
		action := system.Contracts("offer", system.OfferContract{Name: name})
		return change{action: action, answer: s.answerContract(r, false)}, checkName(name)
	})
}

func (s *server) AcceptContract(w http.ResponseWriter, r *http.Request, name string, _ api.AcceptContractParams) {
	s.apply(w, r, func() (change, error) {
		var request api.ContractAcceptance
		body, err := httpx.Decode(w, r, &request)
		if err := cmp.Or(err, checkName(name)); err != nil {
			return change{}, err
		}
		args := system.AcceptContract{Name: name, IfVersion: httpx.Value(request.IfVersion)}
		return change{action: system.Contracts("accept", args), body: body, answer: s.answerContract(r, false)}, nil
	})
}
