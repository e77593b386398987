package rest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

const maxListedOrphans = 100

// brokenBy names what a version broke of the one before it.
func (s *server) brokenBy(ctx context.Context, version contractView) ([]string, error) {
	if version.Version == 1 {
		return nil, nil
	}
	before, err := s.version(ctx, version.Name, new(version.Version-1))
	if err != nil {
		return nil, err
	}
	made := system.Definition{
		Image: version.Image, ImageHash: version.ImageHash, ABI: version.ABI, SystemToken: &version.SystemToken,
	}
	update, err := s.update(ctx, &before.record.Contract, made, version.checksFormats)
	if err != nil {
		return nil, err
	}
	update.After.Migrating = version.Migrating
	return update.Breaks(), nil
}

// wouldBreak names what an update would break now. The ledger decides by the same rules whether to refuse it.
func (s *server) wouldBreak(
	ctx context.Context, current *ledger.Contract, next system.UpdateContract,
) ([]string, error) {
	update, err := s.update(ctx, current, next.Definition, true)
	if err != nil {
		return nil, err
	}
	update.After.Migrating = next.Migrate
	orphans, err := update.Orphans(func(after string, limit int) ([]jsonx.Raw, error) {
		page, err := s.Ledger.List(ctx, ledger.ScheduleContract, ledger.ScheduleKey(current.Name, "").Key, after, limit)
		records := make([]jsonx.Raw, len(page.Items))
		for i, item := range page.Items {
			records[i] = item.Value
		}
		return records, err
	})
	breaks := update.Breaks()
	for _, name := range orphans[:min(len(orphans), maxListedOrphans)] {
		breaks = append(breaks, fmt.Sprintf("the scheduled action %q could no longer run", name))
	}
	return breaks, err
}

// update lays a definition over a version. checksFormats concerns a new ABI.
func (s *server) update(
	ctx context.Context, before *ledger.Contract, next system.Definition, checksFormats bool,
) (system.Update, error) {
	after := *before
	after.Image, after.ImageHash = cmp.Or(next.Image, before.Image), cmp.Or(next.ImageHash, before.ImageHash)
	if next.Protocol == ledger.ProtocolNative {
		after.SystemToken = ""
	}
	if next.SystemToken != nil {
		after.SystemToken = *next.SystemToken
	}
	parsed, err := s.parsedABI(ctx, before)
	update := system.Update{Before: before, After: &after, BeforeABI: parsed, AfterABI: parsed}
	if err == nil && next.ABI != nil && sha256.Sum256(next.ABI) != before.ABIHash {
		after.ChecksFormats = checksFormats
		update.AfterABI, err = abi.LoadFor(&after, next.ABI)
	}
	return update, err
}
