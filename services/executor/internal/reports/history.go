package reports

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
)

// maxHistoryBytes bounds the rows that wait to be written.
const maxHistoryBytes = 2 << 20

// history is the part that has a row for each transaction and each public event.
type history struct {
	config               Config
	transactions, events copyRows
}

func (h *history) tables() []string {
	tables := []string{}
	if h.config.Transactions {
		tables = append(tables, "transactions")
	}
	if h.config.Events {
		tables = append(tables, "events")
	}
	return tables
}

func (h *history) clear(ctx context.Context, tx pgx.Tx, head int64) (int64, error) {
	_, err := tx.Exec(ctx, `TRUNCATE transactions, events`)
	if len(h.tables()) == 0 {
		return head, err
	}
	return 0, err
}

func (*history) open(context.Context, fenced) error { return nil }

func (h *history) add(block *ledger.Header, receipts iter.Seq[*ledger.Receipt]) {
	position := block.First
	for receipt := range receipts {
		if h.config.Transactions {
			h.addTransaction(block, position, receipt)
		}
		if h.config.Events {
			h.addEvents(block, position, receipt)
		}
		position++
	}
}

func (h *history) addTransaction(block *ledger.Header, position int64, receipt *ledger.Receipt) {
	var first ledger.Trace
	if len(receipt.Actions) > 0 {
		first = receipt.Actions[0]
	}
	var code string
	if receipt.Error != nil && receipt.Error.Audience != "" {
		code = ledger.CodeSealed
	} else if receipt.Error != nil {
		code = receipt.Error.Code
	}
	const columns = 9
	h.transactions = h.transactions.begin(columns, position, block, &receipt.ID).
		text(receipt.Sender).text(string(receipt.Status)).text(first.Code).text(first.Action).text(code)
}

func (h *history) addEvents(block *ledger.Header, position int64, receipt *ledger.Receipt) {
	const columns = 8
	var number int64
	for i := range receipt.Actions {
		for _, event := range receipt.Actions[i].Events {
			if event.Audience == "" {
				h.events = h.events.begin(columns, position, block, &receipt.ID).number(number).
					text(receipt.Actions[i].Receiver).text(event.Event).text(cmp.Or(string(event.Args), "null"))
				number++
			}
		}
	}
}

func (h *history) load() float64 { return float64(len(h.transactions)+len(h.events)) / maxHistoryBytes }

func (h *history) take() writer {
	transactions, events := h.transactions, h.events
	h.transactions, h.events = make(copyRows, 0, len(transactions)), make(copyRows, 0, len(events))
	return func(ctx context.Context, _ int64, _, move fenced) error {
		return move(ctx, func(tx pgx.Tx) error {
			if err := transactions.copyTo(ctx, tx, "transactions"); err != nil {
				return err
			}
			return events.copyTo(ctx, tx, "events")
		})
	}
}

func (*history) maintain(context.Context, fenced, int64) (bool, error) { return false, nil }

// copyRows are in the binary form of COPY. They hold no pointer, so the collector passes over them.
type copyRows []byte

var postgresEpoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()

// begin adds the columns that both tables begin with.
func (r copyRows) begin(columns uint16, position int64, block *ledger.Header, id *ledger.Hash) copyRows {
	r = binary.BigEndian.AppendUint16(r, columns)
	r = r.number(position).number(block.Num).number(block.Time.UnixMicro() - postgresEpoch)
	return append(binary.BigEndian.AppendUint32(r, uint32(len(id))), id[:]...)
}

func (r copyRows) number(n int64) copyRows {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(r, 8), uint64(n))
}

func (r copyRows) text(s string) copyRows {
	s = strings.ReplaceAll(s, "\x00", "\uFFFD") // a refused call may have named any action
	return append(binary.BigEndian.AppendUint32(r, uint32(len(s))), s...)
}

func (r copyRows) copyTo(ctx context.Context, tx pgx.Tx, table string) error {
	if len(r) == 0 {
		return nil
	}
	const header, trailer = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00", "\xff\xff"
	stream := io.MultiReader(strings.NewReader(header), bytes.NewReader(r), strings.NewReader(trailer))
	_, err := tx.Conn().PgConn().CopyFrom(ctx, stream, "COPY "+table+" FROM STDIN (FORMAT binary)")
	return err
}
