package settings

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
)

// decimalNumbers replaces kong's own reading, in which 020 is 16. The tag type:"positive" also refuses
// 0, for a flag whose zero value means that it was not given.
func decimalNumbers() []kong.Option {
	options := []kong.Option{kong.NamedMapper("positive", kong.MapperFunc(decodePositive))}
	for kind := reflect.Int; kind <= reflect.Uint64; kind++ {
		options = append(options, kong.KindMapper(kind, kong.MapperFunc(decodeDecimal)))
	}
	return options
}

func decodeDecimal(ctx *kong.DecodeContext, target reflect.Value) error {
	var text string
	if err := ctx.Scan.PopValueInto("number", &text); err != nil {
		return err
	}
	number, err := strconv.ParseInt(strings.ReplaceAll(strings.TrimSpace(text), "_", ""), 10, 64)
	switch {
	case err != nil:
		return fmt.Errorf("expected a whole number in decimal digits, not %q", text)
	case target.CanInt() && !target.OverflowInt(number):
		target.SetInt(number)
	case target.CanUint() && number >= 0 && !target.OverflowUint(uint64(number)):
		target.SetUint(uint64(number))
	default:
		return fmt.Errorf("%d is out of range", number)
	}
	return nil
}

func decodePositive(ctx *kong.DecodeContext, target reflect.Value) error {
	if err := decodeDecimal(ctx, target); err != nil {
		return err
	}
	if target.Int() < 1 {
		return fmt.Errorf("expected a number from 1, not %d", target.Int())
	}
	return nil
}
