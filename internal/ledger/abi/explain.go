package abi

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// explain puts one violation into words. The library lists violations in map order and may reword
// them in any release, so the first by place is chosen here and the words are this package's.
func explain(root string, violation *jsonschema.ValidationError) string {
	var first string
	var firstPlace []string
	eachViolation(violation, func(v *jsonschema.ValidationError) {
		place := v.InstanceLocation
		if _, ofName := v.ErrorKind.(*kind.PropertyNames); ofName {
			place = nil // the library leaves this one's place in a buffer that it goes on to reuse
		}
		order := slices.Compare(place, firstPlace)
		if first != "" && order > 0 {
			return
		}
		var pointer strings.Builder
		for _, token := range place {
			fmt.Fprintf(&pointer, "/%.80s", pointerEscapes.Replace(token))
		}
		text := root + pointer.String() + ": " + describe(root, v)
		if first == "" || order < 0 || text < first {
			first, firstPlace = text, place
		}
	})
	return first
}

// eachViolation skips the errors that only group others.
func eachViolation(v *jsonschema.ValidationError, visit func(*jsonschema.ValidationError)) {
	switch v.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range v.Causes {
			eachViolation(cause, visit)
		}
	default:
		visit(v)
	}
}

func describe(root string, v *jsonschema.ValidationError) string {
	switch k := v.ErrorKind.(type) {
	case *kind.Type:
		return fmt.Sprintf("must be of type %s, not %s", strings.Join(k.Want, " or "), k.Got)
	case *kind.Required:
		return "lacks the member " + quote(k.Missing[0])
	case *kind.DependentRequired:
		return fmt.Sprintf("has the member %s, so it needs %s", quote(k.Prop), quote(k.Missing[0]))
	case *kind.AdditionalProperties:
		return "has the unknown member " + quote(slices.Min(k.Properties))
	case *kind.PropertyNames:
		return "no member may have the name " + quote(k.Property)
	case *kind.FalseSchema:
		return "is not allowed"
	case *kind.Const:
		return "must be " + show(k.Want)
	case *kind.Enum:
		return "must be one of " + show(k.Want)
	case *kind.Pattern:
		return "must match the pattern " + k.Want
	case *kind.Format:
		return fmt.Sprintf("must have the format %s, as %q has", k.Want, formats[k.Want].example)
	case *kind.AnyOf, *kind.OneOf:
		if len(v.Causes) == 0 {
			return "fits more than one alternative of oneOf"
		}
		return "fits no alternative; for the first, " + explain(root, v.Causes[0])
	}
	return describeBound(v.ErrorKind)
}

func describeBound(violated jsonschema.ErrorKind) string {
	switch k := violated.(type) {
	case *kind.MinLength:
		return fmt.Sprintf("must have at least %d characters, not %d", k.Want, k.Got)
	case *kind.MaxLength:
		return fmt.Sprintf("must have at most %d characters, not %d", k.Want, k.Got)
	case *kind.MinItems:
		return fmt.Sprintf("must have at least %d items, not %d", k.Want, k.Got)
	case *kind.MaxItems:
		return fmt.Sprintf("must have at most %d items, not %d", k.Want, k.Got)
	case *kind.Minimum:
		return "must be at least " + decimal(k.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(k.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + decimal(k.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + decimal(k.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + decimal(k.Want)
	case *kind.Not:
		return "fits a schema that it must not"
	}
	return "does not satisfy " + strings.Join(violated.KeywordPath(), "/")
}

func show(value any) string { return fmt.Sprintf("%.200s", string(encode(value))) }

func decimal(number *big.Rat) string {
	digits, _ := number.FloatPrec()
	return number.FloatString(digits)
}
