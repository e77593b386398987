package settings

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// An empty value is most often a shell variable that was never set. Taking it for no value would act
// as somebody else, on another ledger, or without the safety that was asked for.
var (
	// mayBeEmpty lists the flags and arguments whose empty value is a real one.
	mayBeEmpty = []string{"prefix", "search", "cursor", "reason", "copier-url", "metrics-listen", "markets",
		"excluded-markets"}
	// identifying matches the variables that say who acts, and on what. Any other may be empty, as
	// Compose leaves those that it passes on unset.
	identifying = regexp.MustCompile(
		`_(KEY|TOKEN|SECRET|CERT|ACCOUNT|LEDGER_ID|KEYS_DIR|DATABASE_URL)$|^INDENTURE_URL$`)
)

// refuseEmptyWord is a hook for each word of the command line.
func refuseEmptyWord(ctx *kong.Context, path *kong.Path) error {
	value := path.Positional
	if path.Flag != nil {
		value = path.Flag.Value
	}
	if value == nil || path.Resolved || slices.Contains(mayBeEmpty, value.Name) ||
		(path.Flag == nil && value.Required) {
		return nil
	}
	given := reflect.Indirect(ctx.Value(path))
	// A list that is also a variable is emptied to overrule that.
	isEmptyList := path.Flag != nil && len(path.Flag.Envs) == 0 && given.Kind() == reflect.Slice && given.Len() == 0
	if isEmptyList || given.Kind() == reflect.String && isBlank(given.String()) {
		return fmt.Errorf("%s is empty; give it a value, or leave it out", value.ShortSummary())
	}
	return nil
}

func refuseEmptyVariable(flag *kong.Flag, name string) error {
	if !flag.Required && !identifying.MatchString(name) {
		return nil
	}
	value, set := os.LookupEnv(name)
	path, fileSet := os.LookupEnv(name + fileSuffix)
	switch {
	case !isBlank(value) || !isBlank(path):
		return nil
	case set:
		return fmt.Errorf("%s is empty; give it a value, or unset it", name)
	case fileSet:
		return fmt.Errorf("%s is empty; give it a value, or unset it", name+fileSuffix)
	}
	return nil
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
