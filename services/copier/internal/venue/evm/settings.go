package evm

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

const (
	minRate        = 5
	maxDepth       = 100_000
	maxTokens      = 20
	maxSlippageBps = 5_000
)

// Settings are the operator's, as they were typed.
type Settings struct {
	URL string `name:"evm-url" env:"INDENTURE_EVM_URL" placeholder:"URL" help:"Offer an EVM chain: its node's JSON-RPC. It is kept secret, since it may hold a provider's key."`

	Router string `name:"evm-router" env:"INDENTURE_EVM_ROUTER" placeholder:"ADDRESS" help:"The chain's Uniswap v2 router, which armed wallets approve."`
	Quote  string `name:"evm-quote" env:"INDENTURE_EVM_QUOTE" placeholder:"ADDRESS" help:"The token that follows pay with and count in. Default: the wrapped native coin."`
	Tokens string `name:"evm-tokens" env:"INDENTURE_EVM_TOKENS" placeholder:"ADDRESS,..." help:"Further tokens that always count in a wallet's equity, such as stablecoins. At most 20."`

	Finality    string `name:"evm-finality" env:"INDENTURE_EVM_FINALITY" default:"finalized" help:"When a block is final: finalized, safe, or a number of blocks after it."`
	Rate        int    `name:"evm-rate" env:"INDENTURE_EVM_RATE" default:"25" help:"The requests a second that this replica may send to the node."`
	BlockRange  int    `name:"evm-block-range" env:"INDENTURE_EVM_BLOCK_RANGE" default:"2000" help:"The most blocks in one request for logs. A refusal halves it."`
	SlippageBps int    `name:"evm-slippage-bps" env:"INDENTURE_EVM_SLIPPAGE_BPS" default:"300" help:"How much less than the pool offered a swap may get, even within a follow's tolerance."`
}

// Wanted reports whether a chain is named at all, so that settings that lack the URL are not ignored.
func (s *Settings) Wanted() bool { return s.URL+s.Router+s.Quote+s.Tokens != "" }

type config struct {
	router eth.Address
	quote  *eth.Address
	tokens []eth.Address
	// tag is empty where a block is final at a depth.
	tag               string
	depth, blockRange eth.Number
	rate, slippageBps int
}

func (s *Settings) parse() (c config, err error) {
	c = config{rate: s.Rate, blockRange: eth.Number(s.BlockRange), slippageBps: s.SlippageBps}
	tokens := strings.Fields(strings.ReplaceAll(s.Tokens, ",", " "))
	switch {
	case s.Rate < minRate:
		return c, fmt.Errorf("--evm-rate must be at least %d, not %d", minRate, s.Rate)
	case s.BlockRange < 1:
		return c, fmt.Errorf("--evm-block-range must be at least 1, not %d", s.BlockRange)
	case s.SlippageBps < 1 || s.SlippageBps > maxSlippageBps:
		return c, fmt.Errorf("--evm-slippage-bps must be from 1 to %d, not %d", maxSlippageBps, s.SlippageBps)
	case len(tokens) > maxTokens:
		return c, fmt.Errorf("--evm-tokens may list %d tokens, not %d", maxTokens, len(tokens))
	}
	c.router, err = eth.ParseAddress(s.Router)
	if err != nil {
		return c, fmt.Errorf("--evm-router must name the chain's Uniswap v2 router: %w", err)
	}
	if s.Quote != "" {
		quote, err := eth.ParseAddress(s.Quote)
		if err != nil {
			return c, fmt.Errorf("--evm-quote: %w", err)
		}
		c.quote = &quote
	}
	for _, text := range tokens {
		token, err := eth.ParseAddress(text)
		if err != nil {
			return c, fmt.Errorf("--evm-tokens: %w", err)
		}
		c.tokens = append(c.tokens, token)
	}
	c.tag, c.depth, err = parseFinality(s.Finality)
	return c, err
}

func parseFinality(text string) (tag string, depth eth.Number, err error) {
	switch word := strings.ToLower(strings.TrimSpace(text)); word {
	case "finalized", "finalised":
		return "finalized", 0, nil
	case "safe":
		return word, 0, nil
	default:
		blocks, err := strconv.ParseUint(word, 10, 64)
		if err != nil || blocks > maxDepth {
			return "", 0,
				fmt.Errorf("--evm-finality must be finalized, safe or 0 to %d blocks, not %.40q", maxDepth, text)
		}
		return "", eth.Number(blocks), nil
	}
}
