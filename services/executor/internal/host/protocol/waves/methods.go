package waves

import (
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/indenture/indenture/internal/wavespb"
)

// method is one that takes a call's token.
type method struct {
	newRequest func() proto.Message
	// Either it ends the call, or it has an answer.
	ends   bool
	answer func(v view, request proto.Message) (proto.Message, error)
}

var methods = map[string]method{
	wavespb.ContractService_CommitExecutionSuccess_FullMethodName: {newRequest: blank[*wavespb.Success], ends: true},
	wavespb.ContractService_CommitExecutionError_FullMethodName:   {newRequest: blank[*wavespb.Failure], ends: true},

	wavespb.ContractService_GetContractKey_FullMethodName:               reading(view.contractKey),
	wavespb.ContractService_GetContractKeys_FullMethodName:              reading(view.contractKeys),
	wavespb.ContractService_GetContractBalances_FullMethodName:          reading(view.contractBalances),
	wavespb.ContractService_CalculateAssetId_FullMethodName:             reading(view.calculateAssetID),
	wavespb.AddressService_GetAddresses_FullMethodName:                  reading(view.wallet),
	wavespb.AddressService_GetAddressData_FullMethodName:                reading(view.addressData),
	wavespb.AddressService_GetAssetBalance_FullMethodName:               reading(view.addressBalance),
	wavespb.PermissionService_GetPermissions_FullMethodName:             reading(view.permissions),
	wavespb.PermissionService_GetPermissionsForAddresses_FullMethodName: reading(view.manyPermissions),
	wavespb.PrivacyService_GetPolicyRecipients_FullMethodName:           reading(view.groupMembers),
	wavespb.PrivacyService_GetPolicyOwners_FullMethodName:               reading(view.groupOwners),
	wavespb.PrivacyService_GetPolicyHashes_FullMethodName:               reading(view.groupHashes),
	wavespb.TransactionService_TransactionExists_FullMethodName:         reading(view.transactionExists),
	wavespb.TransactionService_TransactionInfo_FullMethodName:           reading(view.transactionInfo),
	wavespb.BlockService_GetBlockHeader_FullMethodName:                  reading(view.blockHeader),
	wavespb.UtilService_GetNodeTime_FullMethodName:                      reading(view.nodeTime),
}

func blank[Message proto.Message]() proto.Message {
	var none Message
	return none.ProtoReflect().New().Interface()
}

func reading[Request, Answer proto.Message](answer func(view, Request) (Answer, error)) method {
	return method{newRequest: blank[Request], answer: func(v view, request proto.Message) (proto.Message, error) {
		return answer(v, request.(Request))
	}}
}

func notFound(number int, format string, args ...any) error {
	return &nodeError{code: codes.NotFound, number: number, message: fmt.Sprintf(format, args...)}
}

func invalid(number int, format string, args ...any) error {
	return &nodeError{code: codes.InvalidArgument, number: number, message: fmt.Sprintf(format, args...)}
}

func unimplemented(format string, args ...any) error {
	return &nodeError{code: codes.Unimplemented, message: fmt.Sprintf(format, args...)}
}
