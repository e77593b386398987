package pgstore

// table is one to which a block adds many rows. It has a way for each number of rows: see pipeline.insert.
type table struct {
	name    string
	columns []string
	// insert takes a value for each column, and insertMany an array.
	insert, insertMany string
}

var stateTable = table{
	name:    "state",
	columns: []string{"position", "block_num", "contract", "key", "value"},
	insert:  `INSERT INTO state (position, block_num, contract, key, value) VALUES ($1, $2, $3, $4, $5)`,
	insertMany: `
INSERT INTO state (position, block_num, contract, key, value)
SELECT unnest($1::bigint[]), unnest($2::bigint[]), unnest($3::text[]), unnest($4::text[]), unnest($5::text[])`,
}

var transactionsTable = table{
	name:    "transactions",
	columns: []string{"position", "block_num", "id", "nonce", "sender", "body", "receipt"},
	insert: `
INSERT INTO transactions (position, block_num, id, nonce, sender, body, receipt) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
	insertMany: `
INSERT INTO transactions (position, block_num, id, nonce, sender, body, receipt)
SELECT unnest($1::bigint[]), unnest($2::bigint[]), unnest($3::bytea[]), unnest($4::uuid[]),
       unnest($5::text[]), unnest($6::text[]), unnest($7::text[])`,
}
