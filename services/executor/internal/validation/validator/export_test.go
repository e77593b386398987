package validator

import "context"

// Finalize lets a test hand in one checkpoint, and know when it has been judged.
func (v *Validator) Finalize(ctx context.Context, note string) error { return v.finalize(ctx, note) }
