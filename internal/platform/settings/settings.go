// Package settings says how flags and environment variables are read, and adds a third source: files
// that hold secrets.
package settings

import (
	"fmt"
	"os"
	"reflect"

	"github.com/alecthomas/kong"

	"github.com/indenture/indenture/internal/platform/keyfile"
)

const fileSuffix = "_FILE"

// Options are the rules of every command line.
func Options() []kong.Option {
	return append(decimalNumbers(), kong.Resolvers(kong.ResolverFunc(resolve)), kong.WithBeforeApply(refuseEmptyWord))
}

// resolve is asked for each flag that the command line lacks. It lets NAME_FILE name a file that holds
// the value of the variable NAME, as with Docker's secrets.
func resolve(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	for _, name := range flag.Envs {
		if err := refuseEmptyVariable(flag, name); err != nil {
			return nil, err
		}
		path := os.Getenv(name + fileSuffix)
		if path == "" {
			continue
		}
		if os.Getenv(name) != "" {
			return nil, fmt.Errorf("both %s and %[1]s_FILE are set; unset one", name)
		}
		value, err := keyfile.ReadToken(path)
		if err != nil {
			return nil, fmt.Errorf("%s_FILE: %w", name, err)
		}
		return value, nil
	}
	return nil, nil
}

// Load fills in a service's settings as `indenture serve` would, from these flags, the environment
// and the defaults.
func Load[Config any](flags ...string) (Config, error) {
	var config Config
	_, err := kong.Must(&config, Options()...).Parse(flags)
	return config, err
}

// Variables returns a flat struct of settings as the environment of another process.
func Variables(config any) (variables []string) {
	for field, value := range reflect.ValueOf(config).Fields() {
		if name := field.Tag.Get("env"); name != "" {
			variables = append(variables, fmt.Sprint(name, "=", value))
		}
	}
	return variables
}
