//go:build full

package compose

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/indenture/indenture/internal/platform/pgserver"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testimage"
)

// postgresEntrypoint does what the official image's does with the variables that compose.yaml sets.
const postgresEntrypoint = `#!/bin/sh
set -e
if [ "$(id -u)" = 0 ]; then
  mkdir -p /var/run/postgresql
  chown postgres "$PGDATA" /var/run/postgresql
  chmod 700 "$PGDATA"
  exec su -m postgres -c "exec $0 $*"
fi
if [ ! -s "$PGDATA/PG_VERSION" ]; then
  initdb --no-sync --encoding=UTF8 --username="$POSTGRES_USER" --pwfile="$POSTGRES_PASSWORD_FILE" --auth=scram-sha-256
  echo 'host all all all scram-sha-256' >>"$PGDATA/pg_hba.conf"
  echo "CREATE DATABASE $POSTGRES_USER" | postgres --single postgres
fi
exec "$@" -c listen_addresses='*' -c jit=off
`

func postgresImage(t *testing.T) string {
	installed, err := pgserver.Find()
	if err != nil {
		t.Fatal(err)
	}
	return testimage.Make(t, testimage.Recipe{
		Name: "postgres", Paths: []string{filepath.Dir(installed.Bin), "/usr/share/postgresql", "/usr/share/zoneinfo"},
		Without: []string{"bitcode", "llvmjit*", "man", "pgxs"},
		Files: map[string]string{
			"/entrypoint": postgresEntrypoint, "/etc/group": "postgres:x:999:\n",
			"/etc/passwd": "root:x:0:0::/:/bin/sh\npostgres:x:999:999::/tmp:/bin/sh\n",
		},
		Changes: []string{"ENV PGDATA=/var/lib/postgresql/18/docker PATH=" + installed.Bin + ":/bin:/busybox",
			`ENTRYPOINT ["/entrypoint"]`},
	})
}

func prometheusImage(t *testing.T) string {
	program := needs.Program(t, "prometheus")
	return testimage.Make(t, testimage.Recipe{Name: "prometheus", Paths: []string{program}, Changes: []string{
		`ENTRYPOINT ["` + program + `"]`,
		`CMD ["--config.file=/etc/prometheus/prometheus.yml", "--storage.tsdb.path=/prometheus"]`,
	}})
}

func natsImage(t *testing.T) string {
	program := filepath.Join(t.TempDir(), "nats-server")
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", program,
		"github.com/nats-io/nats-server/v2")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return testimage.Make(t, testimage.Recipe{
		Name: "nats", Files: map[string]string{"/nats-server": contentOf(t, program)},
		Changes: []string{`ENTRYPOINT ["/nats-server"]`},
	})
}

// prebuiltGo answers `go build` with the program that the tests have built from the same source. A
// real compiler would need the network, and minutes.
const prebuiltGo = `#!/bin/sh
set -e
[ "$1" = build ] || exit 0
while [ "$1" != -o ]; do shift; done
[ -f "$3/main.go" ]
cp /prebuilt "$2"
`

func goImage(t *testing.T, project string) string {
	label := "io.indenture.test=" + project // the Dockerfile's first stage inherits it
	t.Cleanup(func() {
		_ = exec.Command("docker", "image", "prune", "--all", "--force", "--filter", "label="+label).Run()
	})
	return testimage.Make(t, testimage.Recipe{Name: "go", Changes: []string{"LABEL " + label}, Files: map[string]string{
		"/usr/local/bin/go": prebuiltGo, "/prebuilt": contentOf(t, stacktest.Binary(t)),
		"/etc/ssl/certs/ca-certificates.crt": "",
	}})
}

func contentOf(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
