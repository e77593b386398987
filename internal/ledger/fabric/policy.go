package fabric

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The limits of an endorsement policy.
const (
	MaxPolicyBytes = 16 << 10
	MaxPolicyParts = 64 // principals and gates
	maxPolicyDepth = 8
)

// Policy is an endorsement policy: one principal, or else Needed out of Rules.
type Policy struct {
	MSP, Role string
	Needed    int
	Rules     []*Policy
}

// policyRoles are in the order of Fabric's MSPRoleType.
var policyRoles = []string{RoleMember, RoleAdmin, RoleClient, RolePeer, RoleOrderer}

var (
	policyToken      = regexp.MustCompile(`'[^']*'|"[^"]*"|\w+|\S`)
	errPolicyTooLong = fmt.Errorf("an endorsement policy has at most %d bytes, %d parts and %d levels",
		MaxPolicyBytes, MaxPolicyParts, maxPolicyDepth)
)

// ParsePolicy reads Fabric's syntax, such as OutOf(2, 'A.peer', 'B.peer', AND('C.member', 'D.member')).
func ParsePolicy(text string) (*Policy, error) {
	if len(text) > MaxPolicyBytes {
		return nil, errPolicyTooLong
	}
	if strings.HasPrefix(text, "/") {
		return nil, fmt.Errorf("%.80q is a policy of a channel, and the ledger has none; spell it out, as in "+
			"OutOf(2,'Org1MSP.peer','Org2MSP.peer','Org3MSP.peer')", text)
	}
	parser := policyParser{policyToken.FindAllString(text, -1)}
	policy, err := parser.policy(0)
	if err == nil && len(parser.tokens) > 0 {
		err = fmt.Errorf("%.80q follows its end", parser.next())
	}
	if err == nil {
		err = policy.checkSize()
	}
	if err != nil {
		return nil, fmt.Errorf("endorsement policy: %w", err)
	}
	return policy, nil
}

type policyParser struct{ tokens []string }

func (p *policyParser) next() (token string) {
	if len(p.tokens) > 0 {
		token, p.tokens = p.tokens[0], p.tokens[1:]
	}
	return token
}

func (p *policyParser) policy(depth int) (*Policy, error) {
	token := p.next()
	if len(token) > 1 && (token[0] == '\'' || token[0] == '"') {
		name := token[1 : len(token)-1]
		dot := strings.LastIndexByte(name, '.')
		return principal(name[:max(dot, 0)], name[dot+1:])
	}
	gate, policy := strings.ToLower(token), &Policy{Needed: 1}
	if gate != "and" && gate != "or" && gate != "outof" || p.next() != "(" {
		return nil, fmt.Errorf("expected AND(, OR(, OutOf( or a principal in quotes such as 'Org1MSP.peer', not %.80q",
			token)
	}
	if depth == maxPolicyDepth {
		return nil, errPolicyTooLong
	}
	if gate == "outof" {
		var err error
		if policy.Needed, err = strconv.Atoi(p.next()); err != nil || p.next() != "," {
			return nil, errors.New("OutOf begins with a number and a comma")
		}
	}
	for after := ","; after != ")"; after = p.next() {
		if after != "," {
			return nil, fmt.Errorf("expected , or ), not %.80q", after)
		}
		rule, err := p.policy(depth + 1)
		if err != nil {
			return nil, err
		}
		policy.Rules = append(policy.Rules, rule)
	}
	if gate == "and" {
		policy.Needed = len(policy.Rules)
	}
	return policy, nil
}

func principal(id, role string) (*Policy, error) {
	if !mspID.MatchString(id) || !slices.Contains(policyRoles, role) {
		return nil, fmt.Errorf("%.80q is not an MSP's id, a dot and one of %s", id+"."+role,
			strings.Join(policyRoles, ", "))
	}
	return &Policy{MSP: id, Role: role}, nil
}

// UnmarshalPolicy reads a SignaturePolicyEnvelope, which is how chaincode sets the policy of a key.
func UnmarshalPolicy(encoded []byte) (*Policy, error) {
	if len(encoded) > MaxPolicyBytes {
		return nil, errPolicyTooLong
	}
	var malformed error
	envelope := readMessage(encoded, &malformed)
	var principals []*Policy
	for _, identity := range envelope.list(3) {
		fields := readMessage(identity, &malformed)
		if fields.integer(1) != 0 {
			return nil, errors.New("endorsement policy: only principals that are an MSP's role are supported")
		}
		role := fields.inner(2)
		number := role.integer(2)
		if number >= uint64(len(policyRoles)) {
			return nil, fmt.Errorf("endorsement policy: there is no role %d", number)
		}
		found, err := principal(role.text(1), policyRoles[number])
		if err != nil {
			return nil, fmt.Errorf("endorsement policy: %w", err)
		}
		principals = append(principals, found)
	}
	policy, err := readRule(envelope.inner(2), principals, 0)
	if envelope.integer(1) != 0 || malformed != nil {
		err = errWire
	}
	if err == nil {
		err = policy.checkSize()
	}
	if err != nil {
		return nil, fmt.Errorf("endorsement policy: %w", err)
	}
	return policy, nil
}

func readRule(rule message, principals []*Policy, depth int) (*Policy, error) {
	switch index := rule.integer(1); {
	case rule.has(1) && !rule.has(2) && index < uint64(len(principals)):
		return principals[index], nil
	case rule.has(1) || !rule.has(2):
		return nil, errWire
	case depth == maxPolicyDepth:
		return nil, errPolicyTooLong
	}
	gate := rule.inner(2)
	policy := &Policy{Needed: int(max(0, int32(gate.integer(1))))}
	for _, encoded := range gate.list(2) {
		inner, err := readRule(readMessage(encoded, rule.err), principals, depth+1)
		if err != nil {
			return nil, err
		}
		policy.Rules = append(policy.Rules, inner)
	}
	return policy, nil
}

func (p *Policy) checkSize() error {
	if p.parts() > MaxPolicyParts {
		return errPolicyTooLong
	}
	return nil
}

func (p *Policy) parts() int {
	count := 1
	for _, rule := range p.Rules {
		count += rule.parts()
	}
	return count
}

func (p *Policy) principals() (all []*Policy) {
	if p.MSP != "" {
		return []*Policy{p}
	}
	for _, rule := range p.Rules {
		all = append(all, rule.principals()...)
	}
	return all
}

// MSPs lists, sorted, those that the policy names.
func (p *Policy) MSPs() (ids []string) {
	for _, principal := range p.principals() {
		ids = append(ids, principal.MSP)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// String spells the policy in Fabric's syntax.
func (p *Policy) String() string {
	if p.MSP != "" {
		return "'" + p.MSP + "." + p.Role + "'"
	}
	rules := make([]string, len(p.Rules))
	for i, rule := range p.Rules {
		rules[i] = rule.String()
	}
	switch list := strings.Join(rules, ","); p.Needed {
	case len(p.Rules):
		return "AND(" + list + ")"
	case 1:
		return "OR(" + list + ")"
	default:
		return fmt.Sprintf("OutOf(%d,%s)", p.Needed, list)
	}
}
