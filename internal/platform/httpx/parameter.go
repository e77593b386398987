package httpx

import (
	"errors"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/platform/problem"
)

// badParameter finds the name in an error's text, since each generated server has error types of its own.
var badParameter = regexp.MustCompile(`^Invalid format for parameter ([\w-]+): `)

// ParameterError is the ErrorHandlerFunc for generated servers. It says what the parameter must be,
// in place of what Go's parsers said.
func ParameterError(w http.ResponseWriter, r *http.Request, err error) {
	found := badParameter.FindStringSubmatch(err.Error())
	if found == nil {
		Error(w, r, problem.Invalid("%v", err))
		return
	}
	name := found[1]
	number, isNumber := errors.AsType[*strconv.NumError](err)
	_, isTime := errors.AsType[*time.ParseError](err)
	switch {
	case isNumber && number.Func == "ParseBool":
		err = problem.Invalid("%s must be true or false, not %.80q", name, number.Num)
	case isNumber && errors.Is(err, strconv.ErrRange):
		err = problem.Invalid("%s is out of range", name)
	case isNumber:
		err = problem.Invalid("%s must be a whole number, not %.80q", name, number.Num)
	case isTime:
		err = problem.Invalid("%s must be a time such as 2026-01-02T03:04:05Z, with a + written as %%2B", name)
	default:
		err = problem.Invalid("%s cannot be read: %s", name, strings.TrimPrefix(err.Error(), found[0]))
	}
	Error(w, r, err)
}
