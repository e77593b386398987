package cli_test

import "strconv"

// emptyValues gives commands what an unset shell variable would. None may fall back to admin or to a default.
func emptyValues(term *terminal) {
	const set = "call sys.accounts set_data key=empty value:=1"
	for _, flag := range []string{"--api-key", "--signing-key", "--as", "--url", "--ledger-id", "--idempotency-key"} {
		term.fails(flag+" is empty", set, flag, "")
	}
	term.fails("--api-key is empty", set, "--api-key= ")
	for _, name := range []string{"INDENTURE_KEY", "INDENTURE_KEY_FILE", "INDENTURE_SIGNING_KEY",
		"INDENTURE_ACCOUNT", "INDENTURE_URL"} {
		term.with(name+"=").fails(name+" is empty", set)
	}
	term.with("INDENTURE_KEY_FILE="+term.write("key", "\r\n")).fails("key is empty", set)
	term.fails("unknown_key", "state sys.accounts data:admin:empty")

	term.fails("--public-key is empty", "account create nokey --public-key", "")
	term.fails("is empty", "state token", "")
	term.fails("--contract is empty", "events --no-follow --contract", "")
	term.with("INDENTURE_KEY=").run("state sys.accounts --api-key "+term.stack.Admin.Key, "--prefix", "")
}

func numbers(term *terminal) {
	var block int
	for block < 10 { // from 8 on, octal is another number
		block, _ = strconv.Atoi(term.json("call sys.accounts set_data key=n value:=" +
			strconv.Itoa(block+1)).field("block_num"))
	}
	term.json("state sys.accounts data:admin:n --at-block 0"+strconv.Itoa(block)).has("block_num", strconv.Itoa(block))
	for _, command := range []string{
		"state token --at-block 0", "call token supply --pin-version 0", "contract show token 0",
		"replay token --to-block 0",
	} {
		term.fails("from 1", command)
	}
	term.fails("decimal digits", "transactions --limit 0x10")
	term.fails("line 2, column 3", "coordination create", term.write("plan.json", "{\r\n  participants: []}"))
	term.fails("line 2, column 3", "proof verify plan.json --keys plan.json")
}
