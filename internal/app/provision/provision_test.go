package provision_test

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/app/provision"
	"github.com/indenture/indenture/internal/testkit/pgtest"
)

func TestADatabaseIsMadeOnceBesideAnother(t *testing.T) {
	url := pgtest.URL(t)
	config, err := pgx.ParseConfig(url)
	if err != nil {
		t.Fatal(err)
	}
	pairs := fmt.Sprintf("host=%s port=%d user=%s dbname=%s", config.Host, config.Port, config.User, config.Database)
	for _, given := range []string{url, pairs, url + "&pool_max_conns=2&dbname=" + config.Database} {
		made, err := provision.Database(t.Context(), given, "zoë's")
		if err != nil {
			t.Fatalf("%s: %v", given, err)
		}
		if got, err := pgx.ParseConfig(made); err != nil || got.Database != config.Database+"_zoë's" ||
			got.Host != config.Host {
			t.Errorf("%s gave %s, %v", given, made, err)
		}
	}
}
