// Package mspdir reads the folder in which Fabric's tools keep an MSP. It opens nothing that holds a private key.
package mspdir

import (
	"bytes"
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/textfile"
)

const certificateType = "CERTIFICATE"

// Read returns the MSP in a folder, or in its subfolder msp, without an organisation.
func Read(dir, id string) (set fabric.SetMSP, err error) {
	if err := fabric.CheckMSPID(id); err != nil {
		return set, err
	}
	if _, err := os.Stat(filepath.Join(dir, "msp", "cacerts")); err == nil {
		dir = filepath.Join(dir, "msp")
	}
	set.ID = id
	if set.Roots, err = readFolder(filepath.Join(dir, "cacerts"), certificateType); err != nil {
		return set, err
	}
	if len(set.Roots) == 0 {
		return set, fmt.Errorf("%s is no MSP's folder: it has no certificate in cacerts", dir)
	}
	if set.Intermediates, err = readFolder(filepath.Join(dir, "intermediatecerts"), certificateType); err != nil {
		return set, err
	}
	if set.CRLs, err = readFolder(filepath.Join(dir, "crls"), "X509 CRL"); err != nil {
		return set, err
	}
	if err := readConfig(dir, &set.MSP); err != nil {
		return set, fmt.Errorf("%s: %w", filepath.Join(dir, "config.yaml"), err)
	}
	if _, err := set.Check(); err != nil {
		return set, fmt.Errorf("%s: %w", dir, err)
	}
	return set, nil
}

// readFolder returns each PEM block once. A folder that is absent has none.
func readFolder(dir, kind string) (texts []string, _ error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") { // what Finder, Git and Kubernetes add
			continue
		}
		blocks, err := readFile(filepath.Join(dir, entry.Name()), kind)
		if err != nil {
			return nil, err
		}
		for _, block := range blocks {
			if text := string(pem.EncodeToMemory(block)); !slices.Contains(texts, text) {
				texts = append(texts, text)
			}
		}
	}
	return texts, nil
}

func readFile(path, kind string) (blocks []*pem.Block, _ error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != kind {
			return nil, fmt.Errorf("%s holds a PEM block of the type %s, where only %s belongs", path, block.Type, kind)
		}
		blocks = append(blocks, &pem.Block{Type: kind, Bytes: block.Bytes})
	}
	if len(blocks) == 0 || len(blocks) != bytes.Count(text, []byte("-----BEGIN")) {
		return nil, fmt.Errorf("%s is no %s in PEM, or is damaged", path, kind)
	}
	return blocks, nil
}

type unit struct {
	Certificate string `yaml:"Certificate"`
	Name        string `yaml:"OrganizationalUnitIdentifier"`
}

type nodeUnits struct {
	Enable  bool `yaml:"Enable"`
	Client  unit `yaml:"ClientOUIdentifier"`
	Admin   unit `yaml:"AdminOUIdentifier"`
	Peer    unit `yaml:"PeerOUIdentifier"`
	Orderer unit `yaml:"OrdererOUIdentifier"`
}

type config struct {
	Units []unit    `yaml:"OrganizationalUnitIdentifiers"`
	Nodes nodeUnits `yaml:"NodeOUs"`
}

func readConfig(dir string, msp *fabric.MSP) error {
	text, err := textfile.Read(filepath.Join(dir, "config.yaml"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var read config
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&read); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	for _, listed := range read.Units {
		resolved, err := listed.resolve(dir)
		if err != nil {
			return err
		}
		msp.Units = append(msp.Units, resolved)
	}
	if !read.Nodes.Enable {
		return nil
	}
	msp.NodeUnits = map[string]fabric.Unit{}
	for role, listed := range map[string]unit{
		fabric.RoleClient: read.Nodes.Client, fabric.RoleAdmin: read.Nodes.Admin,
		fabric.RolePeer: read.Nodes.Peer, fabric.RoleOrderer: read.Nodes.Orderer,
	} {
		if listed.Name == "" {
			continue
		}
		if msp.NodeUnits[role], err = listed.resolve(dir); err != nil {
			return err
		}
	}
	if len(msp.NodeUnits) == 0 {
		return errors.New("NodeOUs is enabled, and names no unit")
	}
	return nil
}

func (u unit) resolve(dir string) (fabric.Unit, error) {
	resolved := fabric.Unit{Name: u.Name}
	if u.Certificate == "" {
		return resolved, nil
	}
	// cryptogen writes backslashes on Windows.
	blocks, err := readFile(filepath.Join(dir, strings.ReplaceAll(u.Certificate, `\`, "/")), certificateType)
	if err == nil {
		resolved.Issuer = sha256.Sum256(blocks[0].Bytes)
	}
	return resolved, err
}
